#include "runtime/patch/inlined_calls.h"

#include "runtime/patch/x86/nesting.h"
#include "runtime/state/heap.h"
#include "runtime/state/policy.h"

/* The function that was asked about last. One that catches in many places asks many times. */
struct nesting_cache {
    struct module_code code;
    struct nesting nesting;
    uint64_t start, retirements;
    bool is_understood;
};

/* Answers are kept in the policy table, which threads read without a lock, and which is emptied
 * when a module goes. Each is about an address and the low half of another. */
enum fact { FACT_OUTERMOST = 1, FACT_ANSWERED, FACT_CLEANS_UP };

static uint64_t key_of(enum fact fact, uint64_t address, uint32_t other)
{
    return (uint64_t)fact << POLICY_FACT_SHIFT | (address ^ other * 0x9e3779b97f4a7c15u >> 8);
}

bool inlined_calls_is_outermost(uint64_t function, uint32_t entry_site)
{
    return policy_of(key_of(FACT_OUTERMOST, function, entry_site)) != POLICY_UNKNOWN;
}

static uint64_t key_of_question(enum fact fact, const struct fate_question *question)
{
    return key_of(fact, question->site, (uint32_t)question->entry_site);
}

enum call_fate inlined_calls_recall(const struct fate_question *question)
{
    enum policy policy = policy_of(key_of_question(FACT_ANSWERED, question));
    if (policy != POLICY_UNKNOWN)
        return policy == POLICY_DROPPED ? CALL_ABANDONED : CALL_GOES_ON;
    return policy_of(key_of_question(FACT_CLEANS_UP, question)) ? CALL_CLEANS_UP : CALL_UNKNOWN;
}

/* Returns the cache, set to the module at this address, or NULL. */
static struct nesting_cache *enter_module(struct patcher *patcher, uint64_t address)
{
    struct module *module = modules_find(address);
    if (!patcher->nesting)
        patcher->nesting = heap_allocate(sizeof *patcher->nesting);
    struct nesting_cache *cache = patcher->nesting;
    if (!cache || !module)
        return NULL;
    if (cache->code.module != module || cache->retirements != modules_retirements()) {
        cache->start = 0;
        cache->retirements = modules_retirements();
        if (!module_code_init(&cache->code, module, patcher->naming))
            cache->code.module = NULL;
    }
    return cache->code.module ? cache : NULL;
}

/* A fragment does not say which function it belongs to. */
static bool find_function(const struct module_code *code, uint64_t site, struct code_part *function)
{
    return module_code_part(code, site - 1, function) && !function->is_fragment;
}

static enum call_fate find_fate(struct patcher *patcher, const struct fate_question *question)
{
    struct nesting_cache *cache = enter_module(patcher, question->site - 1);
    struct code_part function;
    if (!cache || (!find_function(&cache->code, question->holder_site, &function) &&
                   !find_function(&cache->code, question->site, &function)))
        return CALL_GOES_ON;
    if (question->entry_site == question->holder_site &&
        question->function - function.start < function.bytes) {
        policy_set(key_of(FACT_OUTERMOST, question->function, (uint32_t)question->entry_site),
                   POLICY_TIMED);
        return CALL_GOES_ON;
    }
    if (cache->start != function.start) {
        nesting_deinit(&cache->nesting);
        cache->start = function.start;
        cache->is_understood =
            nesting_init(&cache->nesting, &cache->code, &function, &patcher->hooks);
    }
    return cache->is_understood
               ? nesting_fate(&cache->nesting, question->entry_site, question->site)
               : CALL_GOES_ON;
}

void inlined_calls_answer(struct patcher *patcher, struct fate_question *question)
{
    enum call_fate fate = question->answer = find_fate(patcher, question);
    policy_set(key_of_question(fate == CALL_CLEANS_UP ? FACT_CLEANS_UP : FACT_ANSWERED, question),
               fate == CALL_ABANDONED ? POLICY_DROPPED : POLICY_TIMED);
}
