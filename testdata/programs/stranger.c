/* A library for CPython that runs source in a new subinterpreter, on a C thread with no state of its own. */
#include <pthread.h>
#include <string.h>

void *PyThreadState_Swap(void *state);
void *PyThreadState_Get(void);
void *Py_NewInterpreter(void);
void PyEval_RestoreThread(void *state);
int PyRun_SimpleStringFlags(const char *source, void *flags);
void run_on_stranger(const char *source);

static void *lent_state;

static void *run(void *source)
{
    PyEval_RestoreThread(lent_state);
    PyRun_SimpleStringFlags(source, NULL);
    return NULL;
}

/* The caller holds the GIL. */
void run_on_stranger(const char *source)
{
    void *own_state = PyThreadState_Get();
    lent_state = Py_NewInterpreter();
    PyThreadState_Swap(own_state);
    pthread_t thread;
    pthread_create(&thread, NULL, run, strdup(source));
}
