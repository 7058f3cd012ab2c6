"""Calls 2,000 new functions, named step_0 and so on, and forks every so often. Prints its pid.

Each child flushes its copy of the parent's jitdump buffer. The parent waits for some children and races
with the others, so that copies land both between records and inside them.
"""

import os

STEPS = 2000


def main() -> None:
    children = []
    for step in range(STEPS):
        exec(compile(f"def step_{step}(): pass\nstep_{step}()", f"{'x' * (step % 37)}.py", "exec"), {})
        if step % 23 == 0:
            if (child := os.fork()) == 0:
                os.unlink(f"/tmp/jit-{os.getpid()}.dump")
                os._exit(0)
            if step % 3 == 0:
                os.waitpid(child, 0)
            else:
                children.append(child)
    for child in children:
        os.waitpid(child, 0)
    print(os.getpid())


main()
