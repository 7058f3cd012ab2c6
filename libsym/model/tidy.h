/* Knows which functions only carry a runtime from one call to the next. */
#pragma once

#include "formats/profile/profile.h"

enum tidy_role {
    TIDY_WORK,
    TIDY_DISPATCH, /* dropped wherever it is */
    TIDY_START,    /* dropped unless a frame that stays has called it */
};

/* An enum tidy_role for each function, which the caller frees. NULL when memory runs out. */
uint8_t *tidy_find_roles(const struct profile *profile);
