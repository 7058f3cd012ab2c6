/* Makes a GSYM file from what is known of each stretch of a binary's code. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/sink.h"
#include "formats/gsym/gsym.h"

/* Addresses that all have one answer. */
struct gsym_span {
    uint64_t start;
    uint64_t end;
    struct gsym_symbol symbol;
    struct source_stack stack;
};

/* Names are offsets in the table of strings, and files are rows of the table of files. 0 stands for none. */
struct gsym_function {
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

struct gsym_place {
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* What all the spans of an entry have in common. */
struct gsym_identity {
    uint64_t symbol_address;
    uint64_t symbol_size;
    struct gsym_function function;
    uint32_t has_frames;
    uint32_t has_file;
    uint32_t padding;
};

/* The entry that is being put together. */
struct gsym_draft {
    struct gsym_identity identity;
    uint64_t start;
    uint64_t end; /* 0 if there is no entry */
    uint32_t symbol_name;
    uint32_t symbol_file;
    struct gsym_place row; /* the last one */
    uint64_t row_address;
    struct buffer lines;
    struct buffer row_details;
    struct buffer inlines;
    struct buffer call_details;
    VECTOR(struct gsym_call) calls;
    VECTOR(struct gsym_range) ranges;
    VECTOR(uint32_t) path; /* the calls of the last span, outermost first */
    struct index_map call_index;
};

/* Set `notes` and `build_id` in a zeroed one. */
struct gsym_writer {
    struct gsym_notes notes;
    struct build_id build_id;
    region_list regions;

    struct string_table strings;
    VECTOR(uint32_t) string_offsets;
    struct buffer string_bytes;
    VECTOR(uint64_t) files;
    struct index_map file_by_string;
    struct index_map by_pointer;
    VECTOR(struct gsym_listing) listings;
    struct buffer entries;
    struct buffer details;
    struct gsym_draft draft;
    bool out_of_memory;
};

/* Spans come in order of address, and do not overlap. */
void gsym_add_span(struct gsym_writer *writer, const struct gsym_span *span);

/* The writer remembers texts by their places. Call this before any of those so far are freed. */
void gsym_forget_texts(struct gsym_writer *writer);

/* Failures to write are left in the sink. */
int gsym_write(struct gsym_writer *writer, struct sink *out, struct error *err);

void gsym_writer_free(struct gsym_writer *writer);

/* The rest is for the two parts of the writer. */

struct gsym_listing {
    uint64_t address;
    uint32_t entry;   /* these two are offsets in the writer's buffers */
    uint32_t details; /* or NO_INDEX */
};

uint32_t gsym_add_bytes(struct gsym_writer *writer, struct bytes text);
uint32_t gsym_add_text(struct gsym_writer *writer, const char *text);
uint32_t gsym_add_file(struct gsym_writer *writer, const char *path);
void gsym_end_entry(struct gsym_writer *writer);
void gsym_draft_free(struct gsym_draft *draft);
