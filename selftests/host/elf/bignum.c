// SPDX-License-Identifier: GPL-2.0
/* GMP's inner loops are assembly with no call frame information. */
#include <gmp.h>

int main(void)
{
	mpz_t a, b, c;

	mpz_inits(a, b, c, NULL);
	for (int power = 50; power < 2000; power *= 3) {
		mpz_ui_pow_ui(a, 3, power);
		mpz_ui_pow_ui(b, 7, power / 3);
		mpz_mul(c, a, b);
		mpz_add(c, c, a);
		mpz_sub(c, c, b);
		mpz_tdiv_qr(c, a, c, b);
		mpz_tdiv_q_ui(c, c, 1000003);
		mpz_gcd(c, c, b);
	}
	return 0;
}
