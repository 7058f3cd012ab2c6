/* Where tests find things, and the empty folder that a test works in. */
#pragma once

/* For the runner, which starts in the checkout. KEEP_SCRATCH=1 leaves the folders to be looked at. */
void scratch_set_up(void);
void scratch_tear_down(void);

/* Moves into a new, empty folder. The runner does this for each test in tests/cli. */
void scratch_enter(void);

/* Absolute paths, from ones relative to the test's folder, the checkout and the build folder. */
const char *scratch_path(const char *relative);
const char *source_path(const char *relative);
const char *build_path(const char *relative);
