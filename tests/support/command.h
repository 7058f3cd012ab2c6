/* Runs shell commands with the built tools on PATH. A crash or a sanitizer's finding fails the test. */
#pragma once

struct outcome {
    int status;
    const char *output;   /* stdout */
    const char *messages; /* stderr */
};

struct outcome run(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* With stderr on a terminal of 80 columns. */
struct outcome run_on_terminal(const char *command);

/* Fail the test unless the command exits with `status`, or with 0. */
struct outcome run_expecting(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define succeed(...) run_expecting(0, __VA_ARGS__)
#define output_of(...) succeed(__VA_ARGS__).output
