// SPDX-License-Identifier: GPL-2.0
/* Tells what a futex was used for, from the functions that waited on it. */
#include "base/name_rule.h"
#include "load/passes.h"
#include "model/waits.h"

/* A runtime's own frames are within this many of the system call. */
#define DEPTH 10

/* A function's class is a wait_kind, with these flags. */
#define KIND_MASK 0xf
#define JUDGED (1U << 4)
#define PRIMITIVE (1U << 5) /* a caller may build something else from it */

/* Globs for demangled names without leading underscores; the first match counts. */
static const struct name_rule rules[] = {
	/* glibc and musl */
	NAME_RULE(WAIT_MUTEX, "pthread_mutex_*lock*", "pthread_rwlock_*lock*",
		  "lll_lock_wait*", "mtx_*lock", "lockfile", "malloc_lock"),
	NAME_RULE(WAIT_JOIN, "pthread_*join*", "thrd_join"),
	NAME_RULE(WAIT_CONDITION | PRIMITIVE, "pthread_cond_*wait*",
		  "cnd_*wait", "sem_*wait*", "new_sem_wait*",
		  "pthread_barrier_wait"),
	/* C++, OpenMP, GLib and libuv */
	NAME_RULE(WAIT_MUTEX, "std::*mutex::lock*", "cxa_guard_acquire",
		  "absl::*Mutex::Lock*", "gomp_mutex_lock*",
		  "GOMP_critical_*start", "g_mutex_lock*", "uv_mutex_lock",
		  "uv_rwlock_*lock"),
	NAME_RULE(WAIT_JOIN, "std::*thread::join", "g_thread_join",
		  "uv_thread_join"),
	NAME_RULE(WAIT_CONDITION, "std::*condition_variable*::*wait*",
		  "std::__atomic_futex_unsigned_base::*", "gomp_*barrier_wait*",
		  "g_cond_wait*", "uv_cond_*wait", "uv_sem_wait"),
	/* Rust */
	NAME_RULE(WAIT_MUTEX, "*Mutex*::lock_contended*",
		  "*RwLock*::*_contended*", "*parking_lot::raw_*::lock_*slow*"),
	NAME_RULE(WAIT_JOIN, "*std::thread::*Join*::join*"),
	NAME_RULE(WAIT_CONDITION, "*Condvar*::wait*", "*std::sync::mp?c::*",
		  "*crossbeam_channel::*", "*rayon_core::sleep::*",
		  "*tokio::runtime::*park*"),
	/* Go parks a thread only when it has no goroutine to run. */
	NAME_RULE(WAIT_MUTEX, "runtime.lock2"),
	NAME_RULE(WAIT_CONDITION, "runtime.notesleep", "runtime.notetsleep*"),
	/* The JVM. Only Java's own frames tell what Unsafe.park() is for. */
	NAME_RULE(WAIT_MUTEX, "ObjectMonitor::enter*", "ObjectMonitor::*EnterI",
		  "ObjectSynchronizer::enter*", "*ReentrantLock*lock*",
		  "*ReadWriteLock*Lock?lock*"),
	NAME_RULE(WAIT_JOIN, "*java?lang?Thread*join*", "Threads::destroy_vm",
		  "jni_DestroyJavaVM*"),
	NAME_RULE(WAIT_CONDITION, "*ConditionObject*await*",
		  "*ForkJoinPool*await*", "*ThreadPoolExecutor*getTask*",
		  "*FutureTask*awaitDone*"),
	NAME_RULE(WAIT_FUTEX | PRIMITIVE, "Unsafe_Park", "Parker::park"),
	/* CPython builds Lock, Condition, Queue and join() from one kind of lock. */
	NAME_RULE(WAIT_GIL, "take_gil*", "PyEval_RestoreThread",
		  "PyEval_Acquire*", "PyThreadState_Attach",
		  "PyGILState_Ensure"),
	NAME_RULE(WAIT_MUTEX, "rlock_acquire*", "enter_buffered_busy*",
		  "PyImport_AcquireLock", "PyMutex_Lock",
		  "PyCriticalSection*_BeginSlow"),
	NAME_RULE(WAIT_JOIN, "*ThreadHandle_join*"),
	NAME_RULE(WAIT_CONDITION, "queue_SimpleQueue_get*"),
	NAME_RULE(WAIT_FUTEX | PRIMITIVE, "PyThread_acquire_lock*",
		  "PyParkingLot_Park", "PySemaphore_Wait"),
};

struct classifier {
	const struct model *model;
	uint8_t *functions; /* their classes */
	uint8_t *stacks; /* likewise */
};

static uint8_t class_of_name(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		for (const char *const *p = rules[i].names; *p; p++)
			if (g_pattern_match_simple(*p, name))
				return JUDGED | rules[i].class;
	return JUDGED;
}

static uint8_t class_of_function(struct classifier *classifier,
				 uint32_t function)
{
	uint8_t *class = &classifier->functions[function];

	if (!*class)
		*class = class_of_name(
			model_base_name(classifier->model, function));
	return *class;
}

/* A stripped CPython has no take_gil(), but waits on no other condition variable. */
static bool is_unnamed_gil(const struct model *model, uint32_t stack)
{
	uint32_t caller = model_stack(model, stack)->parent;
	const char *object;

	if (!caller || !model_is_unnamed(model, model_leaf(model, caller)))
		return false;
	object = model_object_name(model, model_leaf(model, caller));
	return (g_str_has_prefix(object, "python3") ||
		g_str_has_prefix(object, "libpython3")) &&
	       strstr(model_base_name(model, model_leaf(model, stack)),
		      "pthread_cond_timedwait");
}

/* What a function of Python's library, whose name may lack its class, waits for on a lock. */
static enum wait_kind kind_of_script(const struct model *model,
				     uint32_t function)
{
	const char *path =
		model_object(model, model_function(model, function)->object)
			->path;
	const char *name = model_base_name(model, function),
		   *dot = strrchr(name, '.');

	name = dot ? dot + 1 : name;
	if (g_str_has_suffix(path, "/concurrent/futures/thread.py"))
		return strcmp(name, "_worker") ? WAIT_PLAIN : WAIT_CONDITION;
	if (!g_str_has_suffix(path, "/threading.py"))
		return WAIT_PLAIN;
	if (!strcmp(name, "wait"))
		return WAIT_CONDITION;
	return g_strv_contains((const char *[]){ "join",
						 "_wait_for_tstate_lock",
						 "_shutdown", NULL },
			       name) ?
		       WAIT_JOIN :
		       WAIT_PLAIN;
}

/*
 * From 3.13, a stripped CPython has no name for its locks' function. Its other unnamed callers
 * of the parking lot are join() and SimpleQueue, which their own callers or file give away.
 */
static bool is_unnamed_lock(const struct model *model, uint32_t stack)
{
	uint32_t caller = model_stack(model, stack)->parent;

	return strstr(model_base_name(model, model_leaf(model, stack)),
		      "PyParkingLot_Park") &&
	       caller && model_is_unnamed(model, model_leaf(model, caller));
}

/* For a futex in CPython whose native frames say no more. @stack is at one of those. */
static enum wait_kind kind_in_python(const struct model *model, uint32_t stack)
{
	bool is_lock = false;

	for (int depth = 0; stack && depth < 2 * DEPTH; depth++) {
		uint32_t function = model_leaf(model, stack);
		const char *name = model_base_name(model, function);

		if (model_is_script(model, function))
			return kind_of_script(model, function) ?:
				       is_lock		       ? WAIT_MUTEX :
								 WAIT_FUTEX;
		if (g_str_has_prefix(model_object_name(model, function),
				     "_queue."))
			return WAIT_CONDITION;
		is_lock |= strstr(name, "PyThread_acquire_lock") ||
			   strstr(name, "PyMutex_LockTimed") ||
			   is_unnamed_lock(model, stack);
		stack = model_stack(model, stack)->parent;
	}
	return WAIT_FUTEX;
}

static enum wait_kind kind_of_callers(struct classifier *classifier,
				      uint32_t leaf)
{
	const struct model *model = classifier->model;
	enum wait_kind kind = WAIT_PLAIN;
	uint32_t stack = leaf;

	for (int depth = 0; stack && depth < DEPTH; depth++) {
		uint8_t class =
			class_of_function(classifier, model_leaf(model, stack));

		if (model_is_script(model, model_leaf(model, stack)))
			break;
		if (is_unnamed_gil(model, stack))
			return WAIT_GIL;
		/* Without a GIL, the same functions park a thread while the world is stopped. */
		if ((class & KIND_MASK) == WAIT_GIL && kind == WAIT_FUTEX)
			return kind;
		kind = class & KIND_MASK ?: kind;
		if (class & KIND_MASK && !(class & PRIMITIVE))
			break;
		stack = model_stack(model, stack)->parent;
	}
	return kind == WAIT_FUTEX ? kind_in_python(model, leaf) : kind;
}

/* PLAIN if @stack is in futex(2), and its functions say no more. */
static enum wait_kind kind_of_stack(struct classifier *classifier,
				    uint32_t stack)
{
	const struct model *model = classifier->model;
	uint32_t user = wait_user_stack(model, stack);
	bool in_kernel = false;

	for (; stack != user; stack = model_stack(model, stack)->parent) {
		uint32_t leaf = model_leaf(model, stack);
		const char *name = model_base_name(model, leaf);

		if (strstr(name, "futex"))
			return kind_of_callers(classifier, user);
		if (strstr(name, "semtimedop"))
			return WAIT_MUTEX;
		in_kernel |= model_in_kernel(model, leaf);
	}
	return in_kernel			 ? WAIT_MUTEX :
	       kind_of_callers(classifier, user) ?:
						   WAIT_MUTEX;
}

static enum wait_kind kind_of_wait(struct classifier *classifier,
				   const struct model_sample *wait)
{
	uint8_t *class = &classifier->stacks[wait->stack];

	if (!*class)
		*class = JUDGED | kind_of_stack(classifier, wait->stack);
	if (*class & KIND_MASK)
		return *class & KIND_MASK;
	if (wait->flags & (PROF_SAMPLE_FUTEX_JOIN | PROF_SAMPLE_WAKER_EXITED))
		return WAIT_JOIN;
	return wait->flags & PROF_SAMPLE_FUTEX_MUTEX ? WAIT_MUTEX : WAIT_FUTEX;
}

static void find_kinds(struct model *model)
{
	g_autofree uint8_t *functions = g_malloc0(model->functions->len);
	g_autofree uint8_t *stacks = g_malloc0(model->stacks->len);
	struct classifier classifier = { model, functions, stacks };

	for_each_sample(sample, model)
		if (sample->cause == PROF_CAUSE_LOCK && !sample->kind)
			sample->kind = kind_of_wait(&classifier, sample);
}

/* Makes the marker at the leaf of each wait's stack say what is now known. */
static void rename_markers(struct model *model)
{
	uint32_t markers[PROF_CAUSE_LIMIT][WAIT_KINDS] = {};
	struct builder builder;

	builder_init(&builder, model);
	for_each_sample(wait, model) {
		uint32_t *marker = &markers[wait->cause][wait->kind];

		if (wait->kind <= WAIT_MUTEX && !wait->retried)
			continue;
		if (!*marker)
			*marker = builder_wait_marker(
				&builder, wait_name(wait->cause, wait->kind));
		wait->stack = builder_push(
			&builder, model_stack(model, wait->stack)->parent,
			*marker);
	}
	builder_deinit(&builder);
}

void explain_waits(struct model *model)
{
	find_kinds(model);
	join_retries(model);
	rename_markers(model);
}
