/* The table of runtimes. A runtime's patterns apply only to its own modules, since a program may well have a
 * function of its own called call_method. Where an input names no modules, they apply if the runtime is
 * there.
 */
#include "libsym/model/tidy.h"

#include <fnmatch.h>
#include <stdio.h>

#define PATTERNS(...)                                                                                        \
    (const char *const[])                                                                                    \
    {                                                                                                        \
        __VA_ARGS__, NULL                                                                                    \
    }

enum {
    COMPARED_LENGTH = 128,
};

struct runtime {
    const char *const *modules;   /* NULL for any */
    const char *const *signature; /* functions that make a module the runtime's, whatever it is called */
    enum category scripts;
    const char *const *evaluators; /* which stand for the scripts' calls, in a profile that has none */
    const char *const *dispatch;
    const char *const *start;
};

static const struct runtime runtimes[] = {
    {
        .start = PATTERNS("_start", "__libc_start_*", "libc_start_main_stage2", "start_thread", "clone",
                          "clone3", "__clone", "__clone3", "thread_start", "_pthread_start"),
    },
    {
        .modules = PATTERNS("python*", "libpython*", "_asyncio.*"),
        .signature = PATTERNS("_PyEval_EvalFrameDefault"),
        .scripts = CATEGORY_PYTHON,
        .evaluators = PATTERNS("_PyEval_EvalFrameDefault"),
        .dispatch = PATTERNS(
            /* Running code. */
            "_PyEval*", "PyEval_Eval*", "_TAIL_CALL_*", "py_trampoline_evaluator", "_Py_trampoline_func*",
            "function_code_fastcall", "run_eval_code_obj", "run_mod", "check_periodics*", "_Py_HandlePending",
            /* Calling an object. */
            "*[Vv]ector[Cc]all*", "PyObject_Call*", "_PyObject_Call*", "_PyObject_FastCall*",
            "_PyObject_MakeTpCall", "PyCFunction_Call", "cfunction_call*", "_Py_BuiltinCall*", "_PyCall*",
            "_Py_CallBuiltinClass*", "object_vacall", "call_function", "do_call_core", "call_method",
            "call_unbound*", "call_attribute", "type_call", "slot_*", "tp_new_wrapper", "wrap_*",
            "wrapperdescr_*call", "wrapper_call",
            /* Resuming a generator or a task. */
            "gen_send*", "_PyGen_Send", "gen_iternext", "PyIter_Send", "PyGen_am_send", "context_run",
            "task_step*", "task_wakeup*", "TaskStepMethWrapper_call",
            /* Keeping frames and references, which the compiler inlines all over. */
            "_PyFrame_*", "_PyThreadState_P*Frame", "clear_thread_frame", "clear_gen_frame", "PyStackRef_*",
            "_PyStackRef_*", "Py_*[CW]REF*", "_Py_*[CW]REF*", "_Py_NewRef", "_Py_IsImmortal", "Py_TYPE",
            "_Py_TYPE*"),
        .start = PATTERNS("main", "Py_BytesMain", "Py_Main", "Py_RunMain", "pymain_*", "_PyRun_*", "PyRun_*",
                          "pyrun_*", "pythread_wrapper", "thread_run", "t_bootstrap"),
    },
    {
        .modules = PATTERNS("node", "nodejs", "libnode.*", "libuv.*", "jit-*", "perf-*.map"),
        .signature = PATTERNS("node::Start", "v8::internal::Execution::*"),
        .scripts = CATEGORY_JAVASCRIPT,
        .dispatch = PATTERNS(
            /* A dump calls V8's builtins Builtin:Name, and the binary Builtins_Name. */
            "Builtin?*Entry*", "Builtin?*Trampoline*", "Builtin?Call*", "Builtin?Construct*",
            "Builtin?JS*Construct*", "Builtin?Interpreter*", "Builtin?Baseline*", "Builtin?*_Baseline",
            "Builtin?RunMicrotasks", "Builtin?Promise*ReactionJob", "Builtin?Async*Closure",
            "Builtin?AdaptorWithBuiltinExitFrame*", "Builtin?ReflectApply", "Builtin?FunctionPrototype*",
            "Builtins_*Handler", "BytecodeHandler:*", "v8::Function::Call", "v8::internal::Execution::*",
            "v8::internal::(anonymous namespace)::Invoke*", "v8::internal::MicrotaskQueue::*",
            "node::InternalCallbackScope::*", "node::InternalMakeCallback", "node::MakeCallback",
            "node::AsyncWrap::MakeCallback"),
        .start = PATTERNS("main", "node::Start*", "node::NodeMainInstance::Run", "node::LoadEnvironment",
                          "node::SpinEventLoop*", "node::Realm::ExecuteBootstrapper",
                          "node::builtins::BuiltinLoader::CompileAndCall", "node::Environment::RunTimers",
                          "node::Environment::CheckImmediate", "uv_run", "uv__run_*"),
    },
};

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; patterns && *patterns; patterns++) {
        if ((**patterns == '*' || **patterns == *name) && fnmatch(*patterns, name, 0) == 0)
            return true;
    }
    return false;
}

/* Its spelling, less any suffix of a compiler's. */
static const char *compared_name(const struct profile *profile, const struct profile_function *function,
                                 char name[COMPARED_LENGTH])
{
    struct bytes spelling = bytes_slice(profile_spelling(profile, function), 0, COMPARED_LENGTH - 1);
    snprintf(name, COMPARED_LENGTH, "%.*s", (int)spelling.size, spelling.data);
    name[strcspn(name, ".")] = '\0';
    return name;
}

static bool may_be_dropped(const struct profile_function *function)
{
    return !function->is_script && !function->is_label && !function->is_unnamed &&
           function->category != CATEGORY_KERNEL;
}

/* `is_own` has a place for each module, and then one for code outside any. Returns whether the profile has
 * calls of the runtime's scripts. */
static bool find_modules(const struct profile *profile, const struct runtime *runtime, bool *is_own)
{
    uint32_t count = profile->modules.count;
    bool has_scripts = false;
    is_own[count] = !runtime->modules;
    for (uint32_t i = 0; i < count; i++)
        is_own[i] = !runtime->modules ||
                    matches_any(runtime->modules, profile_text(profile, profile->modules.items[i].name));
    for (uint32_t i = 0; runtime->modules && i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        char name[COMPARED_LENGTH];
        has_scripts |= function->is_script && function->category == runtime->scripts;
        if (matches_any(runtime->signature, compared_name(profile, function, name)))
            is_own[function->module == NO_INDEX ? count : function->module] = is_own[count] = true;
    }
    is_own[count] |= has_scripts;
    return has_scripts;
}

static void apply_runtime(const struct profile *profile, const struct runtime *runtime, bool *is_own,
                          uint8_t *roles)
{
    bool has_scripts = find_modules(profile, runtime, is_own);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        char name[COMPARED_LENGTH];
        if (!may_be_dropped(function) ||
            !is_own[function->module == NO_INDEX ? profile->modules.count : function->module] ||
            (matches_any(runtime->evaluators, compared_name(profile, function, name)) && !has_scripts))
            continue;
        if (matches_any(runtime->dispatch, name))
            roles[i] = TIDY_DISPATCH;
        else if (matches_any(runtime->start, name))
            roles[i] = TIDY_START;
    }
}

uint8_t *tidy_find_roles(const struct profile *profile)
{
    uint8_t *roles = calloc((size_t)profile->functions.count + 1, sizeof *roles);
    bool *is_own = calloc((size_t)profile->modules.count + 1, sizeof *is_own);
    for (size_t i = 0; roles && is_own && i < COUNT_OF(runtimes); i++)
        apply_runtime(profile, &runtimes[i], is_own, roles);
    if (!is_own) {
        free(roles);
        return NULL;
    }
    free(is_own);
    return roles;
}
