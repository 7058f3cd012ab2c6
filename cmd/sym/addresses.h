/* Answers addresses in one module, from the command line or from stdin. */
#pragma once

#include "cmd/cli/run.h"
#include "cmd/sym/printer.h"

/* A hex number, with or without 0x and blanks around it. */
bool address_parse(struct bytes text, uint64_t *address);

/* Takes the run's operands, or else stdin. `flags` are for sym_module_lookup. */
int addresses_answer(struct run *run, sym_module *module, uint32_t flags, const struct answer_style *style,
                     struct error *err);
