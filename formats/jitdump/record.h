/* The header and the single records of a jitdump. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_HEADER_SIZE = 40,
    JITDUMP_RECORD_HEADER_SIZE = 16,
    JITDUMP_TYPE_AND_SIZE = 8, /* the first bytes of that header */
    JITDUMP_MOST_PADDING = 15,
    JITDUMP_FLAG_TICKS = 1, /* times are the processor's counter, not nanoseconds */
};

enum jitdump_type {
    JITDUMP_LOAD,
    JITDUMP_MOVE,
    JITDUMP_LINES,
    JITDUMP_CLOSE,
    JITDUMP_UNWIND,
    JITDUMP_TYPE_COUNT,
};

/* Bits, so that a dump can be said to hold both. */
enum jit_layout {
    JIT_LAYOUT_DETECT = 0,
    JIT_LAYOUT_STANDARD = 1,
    JIT_LAYOUT_WIDE_TID = 2, /* a 64-bit thread id after padding, from CPython 3.15 pre-releases on macOS */
    JIT_LAYOUT_MIXED = JIT_LAYOUT_STANDARD | JIT_LAYOUT_WIDE_TID,
};

struct jitdump_header {
    bool swapped;
    uint32_t version;
    uint32_t size;
    uint32_t machine;
    uint32_t pid;
    uint64_t time; /* wall-clock microseconds or the records' clock, as the runtime pleases */
    uint64_t flags;
};

/* A load or a move. */
struct jitdump_code {
    enum jit_layout layout;
    uint32_t pid;
    uint64_t tid;
    uint64_t address;
    uint64_t old_address; /* moves */
    uint64_t size;
    uint64_t index;
    struct bytes name;         /* loads */
    struct bytes instructions; /* loads; some runtimes leave them out */
};

/* The source lines of the code that is next loaded at `address`. */
struct jitdump_lines {
    uint64_t address;
    uint64_t count;
    struct cursor entries;
};

struct jitdump_line {
    uint64_t address;
    uint32_t line;
    uint32_t column;
    struct bytes file;
};

/* Describes the next load. Its pc-relative fields assume that it follows the code, at a multiple of 8. */
struct jitdump_unwind {
    struct bytes frame;  /* .eh_frame; empty means to use the frame pointer */
    struct bytes header; /* .eh_frame_hdr */
    uint64_t mapped_size;
    /* If not 0, the record describes all the loads of a module instead, and this is where `frame` was. */
    uint64_t module_frame_address;
};

struct jitdump_record {
    uint32_t type; /* may be one that we do not know */
    uint64_t time;
    uint64_t offset;    /* in the file */
    struct bytes bytes; /* all of it */
    bool is_certain;    /* its fields confirm one another, which chance bytes hardly would */
    bool follows_gap;   /* records may have been lost just before it; a fork's copy loses none */
    union {
        struct jitdump_code code;
        struct jitdump_lines lines;
        struct jitdump_unwind unwind;
    };
};

bool jitdump_is_dump(struct bytes contents);

int jitdump_read_header(struct bytes contents, struct jitdump_header *header, struct error *err);

/* Reads the record that `input` starts with. False if it is cut short or does not add up in `layout`. */
bool jitdump_read_record(struct bytes input, bool swapped, enum jit_layout layout,
                         struct jitdump_record *record);

/* False at the end of the entries. */
bool jitdump_next_line(struct jitdump_lines *lines, struct jitdump_line *line);

const char *jit_layout_name(enum jit_layout layout);
