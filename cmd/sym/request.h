/* Answers a request in the format of Mozilla's symbolication API, version 5. */
#pragma once

#include "cmd/sym/catalog.h"
#include "cmd/sym/printer.h"

/* `path` may be `-`. Nothing is written unless the whole request is sound. */
int request_answer(const char *path, const struct catalog *catalog, const struct answer_style *style,
                   struct sink *out, struct error *err);
