"""Runs the installed `earmark` script on a shifted clock: launch.py SCRIPT SHIFT_SECONDS [WORD...]

With words it is that command, and each line of standard input moves its clock on by so many
seconds. Without, it runs a JSON list of commands from standard input and prints their results,
so that they share the seconds that Python takes to load the product.
"""

import atexit
import gc
import io
import json
import runpy
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout

import time_machine


def run(script, words):
    sys.argv = [script, *words]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as ending:
        return ending.code or 0
    return 0


def captured(script, words):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = run(script, words)
        if isinstance(code, str):
            print(code, file=sys.stderr)
            code = 1
    return code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def follow(traveller):
    # Unbuffered: a thread that holds a buffer's lock would abort Python's shutdown.
    for line in sys.stdin.buffer.raw:
        traveller.shift(float(line))


def main(script, shift_seconds, *words):
    # Otherwise all that is imported is walked again and again, and once more at the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with time_machine.travel(time.time() + float(shift_seconds)) as traveller:
        if words:
            threading.Thread(target=follow, args=[traveller], daemon=True).start()
            sys.exit(run(script, words))
        print(json.dumps([captured(script, one) for one in json.load(sys.stdin)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
