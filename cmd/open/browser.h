/* Shows a link in the user's browser. */
#pragma once

#include "formats/base/error.h"

/* Starts the first command of $BROWSER's colon-separated list that exists, or else xdg-open. The link takes
 * the place of a word %s, or comes last. The browser outlives this process. */
int browser_open(const char *link, struct error *err);
