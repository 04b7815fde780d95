# SPDX-License-Identifier: GPL-2.0
"""Usage: jobs.py numpy|server|fork|spawn. Everyday work, nearly all of it in libraries."""
import sys


def crunch():
    import numpy

    for seed in range(3):
        matrix = numpy.random.default_rng(seed).random((150, 150))
        numpy.linalg.svd(matrix @ matrix.T)
        numpy.fft.fft2(numpy.sort(matrix))
        numpy.apply_along_axis(lambda row: numpy.median(row), 0, matrix)


def serve():
    import concurrent.futures
    import functools
    import http.server
    import os
    import threading
    import urllib.request

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=os.getcwd())
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with concurrent.futures.ThreadPoolExecutor(4) as clients:
        list(clients.map(lambda url: opener.open(url).read(),
                         [f"http://127.0.0.1:{server.server_port}/"] * 40))


def in_worker(n):
    return sum(len(str(i)) for i in range(n))


def share_out(method):
    import multiprocessing

    with multiprocessing.get_context(method).Pool(2) as pool:
        pool.map(in_worker, [20000] * 8)


if __name__ == "__main__":
    {"numpy": crunch, "server": serve}.get(sys.argv[1], lambda: share_out(sys.argv[1]))()
