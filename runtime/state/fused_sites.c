#include "runtime/state/fused_sites.h"

#include <string.h>

#include "core/format/live.h"
#include "runtime/state/beat.h"
#include "runtime/state/heap.h"
#include "runtime/state/texts.h"

struct fused_site *_Atomic fused_buckets[FUSED_BUCKETS];

/* What a series does to the stack. The arrays hold indexes of sites. */
struct shape {
    uint8_t closed[FUSED_EVENTS], opened[FUSED_EVENTS];
    size_t closed_count, opened_count;
    bool has_entry, closes_after_entry, is_nested;
};

bool fused_sites_go_on_after(uint32_t last_site)
{
    const struct fused_site *found = *fused_bucket(last_site);
    while (found && (uint32_t)found->site != last_site)
        found = found->next;
    return found && !fused_site_is_last(found);
}

static struct shape shape_of(const struct fused_site *sites, size_t count)
{
    struct shape shape = {.is_nested = true};
    for (size_t i = 0; i < count; i++) {
        if (!sites[i].is_exit) {
            shape.opened[shape.opened_count++] = (uint8_t)i;
            shape.has_entry = true;
        } else if (shape.opened_count) {
            shape.is_nested &=
                sites[shape.opened[--shape.opened_count]].function == sites[i].function;
        } else {
            shape.closed[shape.closed_count++] = (uint8_t)i;
            shape.closes_after_entry |= shape.has_entry;
        }
    }
    return shape;
}

bool fused_sites_fit(const struct fused_site *sites, size_t count)
{
    if (count > FUSED_EVENTS)
        return false;
    struct shape shape = shape_of(sites, count);
    return shape.is_nested && shape.opened_count <= FUSED_OPENINGS &&
           !(shape.closes_after_entry && shape.opened_count) &&
           !(sites[0].begins_function && shape.closed_count);
}

static uint32_t text_of_calls(const struct fused_site *sites, size_t count)
{
    uint64_t events[FUSED_EVENTS];
    for (size_t i = 0; i < count; i++)
        events[i] = sites[i].is_exit ? SLOT_EXIT : sites[i].function;
    return texts_add(TEXT_OF_FUSED_CALLS, (struct span){events, count * sizeof *events},
                     TEXTS_LIMIT);
}

static void describe_effect(struct fused_effect *effect, const struct fused_site *sites,
                            const struct shape *shape, uint32_t text)
{
    size_t early = shape->opened_count || !shape->has_entry ? shape->closed_count : 0;
    int64_t frames = (int64_t)(shape->opened_count + early - shape->closed_count);
    *effect = (struct fused_effect){
        .slot = text ? slot_counted(fused_address(text), (uint32_t)early) : 0,
        .step = ((uint64_t)1 << 32) + (uint64_t)frames * sizeof(struct live_frame),
        .early_step = 0 - early * sizeof(struct live_frame),
        .early_site = early ? (uint32_t)sites[early - 1].site : 0,
        .begins_function = sites[0].begins_function,
    };
    uint64_t *word = effect->words;
    for (size_t i = 0; i < shape->closed_count; i++)
        *word++ = sites[shape->closed[i]].function;
    *word++ = 0;
    for (size_t i = 0; i < shape->opened_count; i++) {
        const struct fused_site *site = &sites[shape->opened[i]];
        uint64_t flags = FRAME_UNTIMED | (i || !effect->begins_function ? FRAME_INLINED : 0);
        *word++ = site->function;
        *word++ = flags << 32 | (uint32_t)site->site;
    }
    *word = 0;
}

struct fused_site *fused_sites_create(const struct fused_site *sites, size_t count)
{
    struct shape shape = shape_of(sites, count);
    uint32_t text = shape.has_entry ? text_of_calls(sites, count) : 0;
    size_t words = shape.closed_count + 2 * shape.opened_count + 2;
    struct fused_site *series =
        shape.has_entry && !text
            ? NULL
            : heap_allocate(count * sizeof *sites + sizeof(struct fused_effect) +
                            words * sizeof(uint64_t));
    if (!series)
        return NULL;
    for (size_t i = 0; i < count; i++)
        series[i] = (struct fused_site){.site = sites[i].site,
                                        .function = sites[i].function,
                                        .bar = i + 1 < count ? BEAT_BARRED : 0,
                                        .index = (uint8_t)i,
                                        .count = (uint8_t)count,
                                        .is_exit = sites[i].is_exit};
    describe_effect(fused_effect_of(&series[count - 1]), sites, &shape, text);
    return series;
}

static void insert(struct fused_site *site)
{
    site->next = *fused_bucket(site->site);
    *fused_bucket(site->site) = site;
}

/* A thread may already have passed some of the sites. The new beat sends it to the slow path before
 * it can find the last, and there it sees by the others that it is inside a series. */
void fused_sites_publish(struct fused_site *first)
{
    struct fused_site *site = first;
    for (; !fused_site_is_last(site); site++)
        insert(site);
    beat_advance();
    insert(site);
}

void fused_sites_forget(uint64_t start, uint64_t end)
{
    for (size_t i = 0; tracing.counting_ticks && i < FUSED_BUCKETS; i++) {
        for (struct fused_site *_Atomic *link = &fused_buckets[i]; *link;) {
            struct fused_site *site = *link;
            if (site->site > start && site->site <= end)
                *link = site->next;
            else
                link = &site->next;
        }
    }
}

bool fused_sites_calls(void *unused, uint32_t id, struct fused_calls *calls)
{
    (void)unused;
    const struct text *text = texts_at(TEXT_FUSED, id);
    if (text) {
        calls->count = text->bytes / sizeof *calls->events;
        memcpy(calls->events, text->data, text->bytes);
    }
    return text != NULL;
}
