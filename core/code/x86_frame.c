/* Every way through a function keeps the stack in the same shape, so any one of them will do. The
 * search takes the ways with the fewest calls first, since a call is where it can go wrong. */
#include "core/code/x86_frame.h"

#include "core/base/cursor.h"
#include "core/base/memory.h"
#include "core/code/x86_effect.h"
#include "core/code/x86_extent.h"

enum {
    MOST_INSTRUCTIONS = 1 << 15,
    MOST_PENDING = 2048,
    MOST_CASES = 1024,
    FARTHEST_CASE_BYTES = 1 << 17,
    CACHED_CALLEES = 1 << 12,
    LONGEST_CALL_BYTES = 7,
};

enum { COST_OF_CALL = 1, COST_OF_UNKNOWN_CALL = 16, COST_OF_LAST_CALL = 1 << 16 };

/* An address on the stack, counted from the value that sp or fp had when the search began. */
struct place {
    uint8_t base;
    bool is_exact;
    uint32_t offset;
};

static const struct place FIRST_SP = {X86_FRAME_FROM_SP, true, 0};
static const struct place FIRST_FP = {X86_FRAME_FROM_FP, true, 0};

static const struct x86_frame NO_FRAME = {.saved_fp_at = X86_FP_LOST,
                                          .pops_bytes = X86_POPS_UNKNOWN};

struct way {
    uint64_t pc;
    uint32_t cost;
    bool is_at_call; /* its cost already includes the call at `pc` */
    struct place sp, fp;
    struct place highest_sp; /* the words below it have been written anew */
    struct place fp_store;   /* where the first fp was put */
    struct place fp_load;    /* where the present fp was taken from */
};

struct search {
    struct x86_frame_reader *reader;
    uint64_t goal; /* 0 for any return */
    bool is_goal_in_call, has_open_end;
    int32_t pops_bytes;
    size_t pending_count, instructions;
    struct way pending[MOST_PENDING];
    uint32_t round;
    struct {
        uint32_t pc, round;
    } seen[2 * MOST_INSTRUCTIONS];
};

/* Some helpers of compilers build or remove their caller's frame. */
struct callee {
    uint64_t entry;
    int32_t pops_bytes;
    bool moves_sp, moves_fp;
};

struct x86_frame_reader {
    struct address_space code;
    bool is_32;
    uint32_t word_bytes;
    struct search outer, inner; /* the inner one looks into callees */
    struct callee callees[CACHED_CALLEES];
};

struct x86_frame_reader *x86_frame_reader_create(struct address_space code, bool is_32)
{
    struct x86_frame_reader *reader = memory_resize(NULL, 0, sizeof *reader);
    if (!reader)
        return NULL;
    reader->code = code;
    reader->is_32 = is_32;
    reader->word_bytes = is_32 ? 4 : 8;
    reader->outer.reader = reader->inner.reader = reader;
    return reader;
}

void x86_frame_reader_destroy(struct x86_frame_reader *reader)
{
    if (reader)
        memory_resize(reader, sizeof *reader, 0);
}

void x86_frame_reader_forget(struct x86_frame_reader *reader)
{
    memset(reader->callees, 0, sizeof reader->callees);
}

static struct place moved(struct place place, int64_t bytes)
{
    place.offset += (uint32_t)bytes;
    return place;
}

static bool is_same(struct place a, struct place b)
{
    return a.base && a.base == b.base && a.offset == b.offset;
}

static int32_t distance(struct place from, struct place to)
{
    return (int32_t)(to.offset - from.offset);
}

static struct place value_of(const struct way *way, unsigned reg)
{
    return reg == X86_RSP ? way->sp : reg == X86_RBP ? way->fp : (struct place){0};
}

static void set_register(struct way *way, unsigned reg, struct place value)
{
    if (reg == X86_RBP) {
        way->fp = value;
        way->fp_load = (struct place){0};
    } else if (reg == X86_RSP) {
        way->sp = value;
        if (value.base != way->highest_sp.base || distance(way->highest_sp, value) > 0)
            way->highest_sp = value;
    }
}

static void store_fp(struct way *way, struct place place)
{
    if (!way->fp_store.base && is_same(way->fp, FIRST_FP))
        way->fp_store = place;
}

static void load_fp(struct way *way, struct place place)
{
    way->fp = is_same(place, way->fp_store) ? FIRST_FP : (struct place){0};
    way->fp_load = place;
}

/* Returns how far an instruction that pushes or pops moves sp, or 0 for any other. */
static int32_t stack_step(const struct x86_instruction *in, int32_t word_bytes)
{
    unsigned opcode = (unsigned)in->map << 8 | in->opcode;
    int32_t bytes = in->prefixes & X86_OPERAND_SIZE ? 2 : word_bytes;
    if (in->encoding != X86_LEGACY)
        return 0;
    if ((opcode & ~7u) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
        (opcode == 0xff && (in->reg & 7) == 6) || (opcode & ~0x18u) == 0x06)
        return -bytes;
    if ((opcode & ~7u) == 0x58 || opcode == 0x8f || opcode == 0x9d || (opcode & ~0x18u) == 0x07)
        return bytes;
    return opcode == 0x60 ? -8 * bytes : opcode == 0x61 ? 8 * bytes : 0;
}

static void apply(struct way *way, const struct x86_instruction *in, int32_t word_bytes)
{
    enum { ADD = 0, SUBTRACT = 5, ANY_REGISTER = 0xffff };
    unsigned opcode = in->encoding == X86_LEGACY ? (unsigned)in->map << 8 | in->opcode : 0;
    struct place operand = in->index == X86_NO_REGISTER
                               ? moved(value_of(way, in->base), in->displacement)
                               : (struct place){0};
    int32_t step = stack_step(in, word_bytes);
    if (step) {
        if (in->rm == X86_RBP && opcode == 0x50 + X86_RBP)
            store_fp(way, moved(way->sp, step));
        if (in->rm == X86_RBP && opcode == 0x58 + X86_RBP)
            load_fp(way, way->sp);
        bool pops_sp = in->rm == X86_RSP && opcode == 0x58 + X86_RSP;
        set_register(way, X86_RSP, pops_sp ? (struct place){0} : moved(way->sp, step));
    } else if (opcode == 0xc9) {
        set_register(way, X86_RSP, moved(way->fp, word_bytes));
        load_fp(way, way->fp);
    } else if (opcode == 0xc8) {
        store_fp(way, moved(way->sp, -word_bytes));
        set_register(way, X86_RBP, moved(way->sp, -word_bytes));
        way->sp = (struct place){0};
    } else if ((opcode == 0x81 || opcode == 0x83) &&
               ((in->reg & 7) == ADD || (in->reg & 7) == SUBTRACT)) {
        int64_t bytes = (in->reg & 7) == ADD ? in->immediate : -in->immediate;
        set_register(way, in->rm, moved(value_of(way, in->rm), bytes));
    } else if (opcode == 0x8d) {
        set_register(way, in->reg, operand);
    } else if ((opcode == 0x89 || opcode == 0x8b) && !in->has_memory) {
        set_register(way, opcode == 0x89 ? in->rm : in->reg,
                     value_of(way, opcode == 0x89 ? in->reg : in->rm));
    } else if ((opcode == 0x89 || opcode == 0x8b) && in->reg == X86_RBP) {
        (opcode == 0x89 ? store_fp : load_fp)(way, operand);
    } else {
        /* Instructions whose effect is not known are rare ones, which leave the frame alone. */
        unsigned changed = (opcode & ~15u) == 0x40 ? 1u << in->rm : x86_effect_of(in, 0).changed;
        for (unsigned reg = X86_RSP; changed != ANY_REGISTER && reg <= X86_RBP; reg++)
            if (changed >> reg & 1)
                set_register(way, reg, (struct place){0});
    }
}

static uint64_t word_at(const struct x86_frame_reader *reader, uint64_t address)
{
    return span_fixed(address_space_at(reader->code, address), 0, reader->word_bytes);
}

static bool decode_at(const struct x86_frame_reader *reader, uint64_t pc,
                      struct x86_instruction *in)
{
    return x86_decode_as(address_space_at(reader->code, pc), reader->is_32, in);
}

/* Returns where a call or jump that ends at `end` goes, or 0 if that depends on a register. */
static uint64_t target_of(const struct x86_frame_reader *reader, const struct x86_instruction *in,
                          uint64_t end)
{
    uint64_t target = end + (uint64_t)in->immediate;
    if (in->opcode != 0xff)
        return reader->is_32 ? (uint32_t)target : target;
    if (in->base == X86_RIP)
        return word_at(reader, end + (uint64_t)in->displacement);
    bool is_absolute = in->has_memory && in->base == X86_NO_REGISTER &&
                       in->index == X86_NO_REGISTER && !(in->prefixes & X86_FS_OR_GS);
    return is_absolute ? word_at(reader, (uint32_t)in->displacement) : 0;
}

static void put_off(struct search *search, struct way way, uint64_t pc)
{
    way.pc = pc;
    if (search->pending_count < MOST_PENDING)
        search->pending[search->pending_count++] = way;
    else
        search->has_open_end = true;
}

static struct way take_cheapest(struct search *search)
{
    struct way *last = &search->pending[--search->pending_count], *best = last;
    for (struct way *way = search->pending; way < last; way++)
        best = way->cost < best->cost ? way : best;
    struct way taken = *best;
    *best = *last;
    return taken;
}

static bool is_first_visit(struct search *search, uint64_t pc)
{
    size_t at = (uint32_t)pc * 0x9e3779b1u >> 16;
    for (; search->seen[at].round == search->round; at = (at + 1) % (2 * MOST_INSTRUCTIONS))
        if (search->seen[at].pc == (uint32_t)pc)
            return false;
    search->seen[at].pc = (uint32_t)pc;
    search->seen[at].round = search->round;
    return true;
}

/* Nothing tells where a table of cases ends, and the next function's table may follow. Its cases
 * do no harm on the way to a goal, but would lead to the wrong return. */
static void put_off_cases(struct search *search, const struct way *way,
                          const struct x86_instruction *in)
{
    size_t count = 0, most = search->goal ? MOST_CASES : 1;
    for (; x86_is_table_jump(in) && count < most; count++) {
        uint64_t target = word_at(search->reader,
                                  (uint32_t)in->displacement + count * search->reader->word_bytes);
        if (target - way->pc + FARTHEST_CASE_BYTES > 2 * (uint64_t)FARTHEST_CASE_BYTES)
            break;
        put_off(search, *way, target);
    }
    search->has_open_end |= !count;
}

static bool run_search(struct search *search, uint64_t start, struct way *found);

static struct callee callee_at(struct search *search, uint64_t entry)
{
    struct x86_frame_reader *reader = search->reader;
    if (!entry || search == &reader->inner)
        return (struct callee){.pops_bytes = reader->is_32 ? X86_POPS_UNKNOWN : 0};
    struct callee *callee =
        &reader->callees[((uint32_t)entry * 0x9e3779b1u >> 16) % CACHED_CALLEES];
    if (callee->entry == entry)
        return *callee;
    *callee = (struct callee){entry, X86_POPS_UNKNOWN, false, false};
    struct way way;
    if (run_search(&reader->inner, entry, &way) && way.cost < COST_OF_LAST_CALL) {
        callee->pops_bytes = reader->inner.pops_bytes;
        callee->moves_sp = !way.cost && !is_same(way.sp, FIRST_SP);
        callee->moves_fp = callee->moves_sp && !is_same(way.fp, FIRST_FP);
    }
    if (!reader->is_32)
        callee->pops_bytes = 0;
    return *callee;
}

/* Steps over a call. If its callee never returns, what follows it may be the next function. */
static void pass_call(struct search *search, struct way *way, const struct x86_instruction *in)
{
    struct x86_frame_reader *reader = search->reader;
    uint64_t end = way->pc + in->bytes, target = target_of(reader, in, end);
    if (target == end) {
        set_register(way, X86_RSP, moved(way->sp, -(int64_t)reader->word_bytes));
        return;
    }
    struct callee callee = callee_at(search, target);
    if (callee.pops_bytes == X86_POPS_UNKNOWN) {
        way->sp.is_exact = false;
        way->cost += COST_OF_UNKNOWN_CALL;
    } else {
        set_register(way, X86_RSP,
                     callee.moves_sp ? (struct place){0} : moved(way->sp, callee.pops_bytes));
    }
    if (callee.moves_fp)
        set_register(way, X86_RBP, (struct place){0});
    if (!search->goal && x86_may_start_function(address_space_at(reader->code, end), end))
        way->cost += COST_OF_LAST_CALL;
}

/* A return through a word that the code has just pushed is a jump. A callee that replaces its own
 * return address is looked at all the same. */
static bool is_true_return(const struct search *search, const struct way *way)
{
    return search == &search->reader->inner || !way->sp.is_exact ||
           distance(way->highest_sp, way->sp) >= 0;
}

/* Follows a way until it reaches the goal, ends, or has to wait for cheaper ones. */
static bool follow(struct search *search, struct way *way)
{
    enum { BREAKPOINT = 0xcc };
    struct x86_frame_reader *reader = search->reader;
    for (struct x86_instruction in; decode_at(reader, way->pc, &in);) {
        uint64_t end = way->pc + in.bytes;
        enum x86_flow flow = x86_flow_of(&in);
        if (search->is_goal_in_call ? flow == X86_CALL && end == search->goal
                                    : way->pc == search->goal)
            return true;
        if (!way->is_at_call &&
            (!is_first_visit(search, way->pc) || ++search->instructions >= MOST_INSTRUCTIONS))
            return false;
        if (flow == X86_TRAP || (in.map == X86_MAP_PLAIN && in.opcode == BREAKPOINT))
            return false;
        size_t exit_bytes = x86_finally_exit_bytes(address_space_at(reader->code, way->pc));
        if (exit_bytes) {
            set_register(way, X86_RSP, moved(way->sp, reader->word_bytes));
            way->pc += exit_bytes;
            continue;
        }
        if (flow == X86_RETURN) {
            search->pops_bytes = (uint16_t)in.immediate;
            search->has_open_end |= !is_true_return(search, way);
            return !search->goal && is_true_return(search, way);
        }
        if (flow == X86_CALL) {
            way->is_at_call = !way->is_at_call;
            if (way->is_at_call)
                way->cost += COST_OF_CALL;
            else
                pass_call(search, way, &in);
            put_off(search, *way, way->is_at_call ? way->pc : end);
            return false;
        }
        uint64_t target = flow == X86_GO_ON ? 0 : target_of(reader, &in, end);
        if (flow == X86_JUMP && !target) {
            put_off_cases(search, way, &in);
            return false;
        }
        if (flow == X86_BRANCH)
            put_off(search, *way, target);
        apply(way, &in, (int32_t)reader->word_bytes);
        way->pc = flow == X86_JUMP ? target : end;
    }
    search->has_open_end = true;
    return false;
}

static bool run_search(struct search *search, uint64_t start, struct way *found)
{
    search->round++;
    search->pending_count = search->instructions = 0;
    search->has_open_end = false;
    put_off(search, (struct way){.sp = FIRST_SP, .fp = FIRST_FP, .highest_sp = FIRST_SP}, start);
    while (search->pending_count && search->instructions < MOST_INSTRUCTIONS) {
        *found = take_cheapest(search);
        if (follow(search, found))
            return true;
    }
    search->has_open_end |= search->instructions >= MOST_INSTRUCTIONS;
    return false;
}

struct x86_frame x86_frame_by_return(struct x86_frame_reader *reader, uint64_t pc)
{
    struct search *search = &reader->outer;
    struct way way;
    search->goal = 0;
    search->is_goal_in_call = false;
    if (!run_search(search, pc, &way) || way.cost >= COST_OF_LAST_CALL)
        return NO_FRAME;
    return (struct x86_frame){
        .base = way.sp.base,
        .is_exact = way.sp.is_exact,
        .return_at = (int32_t)way.highest_sp.offset,
        .saved_fp_at = is_same(way.fp, FIRST_FP) ? X86_FP_UNCHANGED
                       : way.sp.base && way.fp_load.base == way.sp.base
                           ? distance(way.sp, way.fp_load)
                           : X86_FP_LOST,
        .pops_bytes = search->pops_bytes,
    };
}

bool x86_frame_by_entry(struct x86_frame_reader *reader, uint64_t entry, uint64_t pc,
                        bool is_in_call, struct x86_frame *frame)
{
    struct search *search = &reader->outer;
    struct way way;
    search->goal = pc;
    search->is_goal_in_call = is_in_call;
    bool is_reached = run_search(search, entry, &way);
    *frame = NO_FRAME;
    frame->has_open_end = search->has_open_end;
    if (!is_reached)
        return false;
    if (is_same(way.fp, FIRST_FP))
        frame->saved_fp_at = X86_FP_UNCHANGED;
    else if (way.fp_store.base == X86_FRAME_FROM_SP)
        frame->saved_fp_at = (int32_t)way.fp_store.offset;
    bool has_fp = way.fp.base == X86_FRAME_FROM_SP && way.fp.is_exact;
    struct place anchor = has_fp ? way.fp : way.sp;
    if (anchor.base == X86_FRAME_FROM_SP) {
        frame->base = has_fp ? X86_FRAME_FROM_FP : X86_FRAME_FROM_SP;
        frame->is_exact = anchor.is_exact;
        frame->return_at = distance(anchor, FIRST_SP);
    }
    return true;
}

/* The bytes before an address can be read as several calls. The direct one is by far the
 * likeliest, provided that it leads to something. */
bool x86_frame_follows_call(struct x86_frame_reader *reader, uint64_t address, uint64_t *target)
{
    static const uint8_t LENGTHS[] = {5, 6, 2, 3, 4, LONGEST_CALL_BYTES};
    for (size_t i = 0; i < sizeof LENGTHS; i++) {
        struct x86_instruction in;
        if (!decode_at(reader, address - LENGTHS[i], &in) || in.bytes != LENGTHS[i] ||
            x86_flow_of(&in) != X86_CALL)
            continue;
        *target = in.opcode == 0xff ? 0 : target_of(reader, &in, address);
        if (!*target || address_space_at(reader->code, *target).bytes)
            return true;
    }
    return false;
}
