/* Preloaded, this gives new threads no guard page, so that neighbouring stacks share one mapping. */
#include <dlfcn.h>
#include <pthread.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int pthread_create(pthread_t *thread, const pthread_attr_t *ignored, void *(*start)(void *), void *argument)
{
    (void)ignored;
    create_function *create = (create_function *)dlsym(RTLD_NEXT, "pthread_create");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, 0);
    int status = create(thread, &attributes, start, argument);
    pthread_attr_destroy(&attributes);
    return status;
}
