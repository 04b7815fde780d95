// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/sprof_mmio maps a page as drivers map a device's registers. Its ioctl takes the
 * mapping's address, and returns 1 if the CPU has marked it as accessed.
 */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>

static struct page *registers;

static int make_old(pte_t *pte, unsigned long address, void *data)
{
	WRITE_ONCE(*pte, pte_mkold(READ_ONCE(*pte)));
	return 0;
}

static int is_young(pte_t *pte, unsigned long address, void *data)
{
	return !!pte_young(READ_ONCE(*pte));
}

static int map(struct file *file, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1)
		return -EINVAL;
	return remap_pfn_range(vma, vma->vm_start, page_to_pfn(registers), PAGE_SIZE, vma->vm_page_prot) ?:
		       apply_to_page_range(vma->vm_mm, vma->vm_start, PAGE_SIZE,
					   make_old, NULL);
}

static long was_read(struct file *file, unsigned int command,
		     unsigned long address)
{
	return apply_to_page_range(current->mm, address, PAGE_SIZE, is_young,
				   NULL);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.mmap = map,
	.unlocked_ioctl = was_read,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
};

static int __init sprof_mmio_init(void)
{
	int err;

	registers = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!registers)
		return -ENOMEM;
	err = misc_register(&device);
	if (err)
		__free_page(registers);
	return err;
}

static void __exit sprof_mmio_exit(void)
{
	misc_deregister(&device);
	__free_page(registers);
}

module_init(sprof_mmio_init);
module_exit(sprof_mmio_exit);
MODULE_DESCRIPTION("Device memory that tells whether it was read");
MODULE_LICENSE("GPL");
