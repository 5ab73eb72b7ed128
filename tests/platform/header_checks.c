/* Uses sensepipe_platform.h as native modules do. test_header.py judges what each returns. */

#include "sensepipe_platform.h"

enum { THREADS = 4 };

typedef struct Counting {
    int64_t total, bits, lost_bits, rounds, next_bit;
} Counting;

static int64_t increment(int64_t* word, int64_t step) {
    int64_t seen;
    do seen = sp_load(word);
    while (!sp_compare_exchange(word, seen, seen + step));
    return seen;
}

static void count(void* address) {
    Counting* shared = address;
    int64_t bit = (int64_t)1 << (30 + increment(&shared->next_bit, 1));
    for (int64_t round = 0; round < shared->rounds; round++) {
        sp_set_bits(&shared->bits, bit);
        increment(&shared->total, ((int64_t)1 << 32) + 1);
        if (!(sp_load(&shared->bits) & bit)) increment(&shared->lost_bits, 1);
        sp_clear_bits(&shared->bits, bit);
    }
}

Py_EXPORTED_SYMBOL int64_t count_on_four_threads(int64_t rounds) {
    Counting shared = {0, 0, 0, rounds, 0};
    sp_thread threads[THREADS];
    for (int i = 0; i < THREADS; i++) sp_thread_start(&threads[i], count, &shared);
    for (int i = 0; i < THREADS; i++) sp_thread_join(&threads[i]);
    return shared.bits || shared.lost_bits ? -1 : shared.total;
}

Py_EXPORTED_SYMBOL int64_t through_words(int64_t value) {
    int64_t word = 0;
    void* pointer = NULL;
    sp_store(&word, value);
    sp_store_pointer(&pointer, &word);
    return sp_exchange(sp_load_pointer(&pointer), 1) + word;
}

Py_EXPORTED_SYMBOL int64_t leading_zeros(int64_t word) {
    return sp_leading_zeros((uint64_t)word);
}

static void sleep_briefly(void* early) {
    for (int i = 0; i < 20; i++) {
        double deadline = sp_monotonic() + 0.0007;
        sp_sleep_until(deadline);
        *(int64_t*)early += sp_monotonic() < deadline - 1e-6;
    }
    sp_sleep_until(sp_monotonic() - 1);
}

Py_EXPORTED_SYMBOL int64_t sleeps_that_end_early(void) {
    int64_t early = 0;
    sp_thread thread;
    sp_thread_start(&thread, sleep_briefly, &early);
    sp_thread_join(&thread);
    return early;
}

static void ask_for_priority(void* outcome) {
    int granted = sp_request_realtime();
    *(int64_t*)outcome = granted == sp_is_realtime() ? granted : -1;
}

Py_EXPORTED_SYMBOL int64_t realtime_outcome(void) {
    int64_t outcome = -1;
    sp_thread thread;
    sp_thread_start(&thread, ask_for_priority, &outcome);
    sp_thread_join(&thread);
    return sp_is_realtime() ? -1 : outcome;
}

#define REQUIRE(condition) if (!(condition)) return __LINE__

/* Returns the line that fails, or 0. */
Py_EXPORTED_SYMBOL int64_t commit_and_discard_at(int64_t offset) {
    const size_t size = 4 * SP_GRANULE;
    sp_handle memory;
    sp_view writer = {0}, reader = {0};
    REQUIRE(!sp_memory_create("test", offset + size, &memory));
    REQUIRE(!sp_view_map(&reader, memory, offset, size, 0));
    REQUIRE(!sp_view_map(&writer, memory, offset, size, 1));
    REQUIRE(!sp_view_commit(&writer, memory, 0, SP_GRANULE));
    writer.address[5] = 1;
    REQUIRE(!sp_view_commit(&writer, memory, 0, size));
    REQUIRE(reader.address[5] == 1 && reader.address[size - 1] == 0);
    sp_view_discard(&writer, SP_GRANULE, size - SP_GRANULE);
    REQUIRE(!sp_view_commit(&writer, memory, SP_GRANULE, SP_GRANULE));
    writer.address[SP_GRANULE] = 2;
    sp_view_unmap(&writer);
    sp_handle_close(memory);
    REQUIRE(!writer.address && reader.address[5] == 1 && reader.address[SP_GRANULE] == 2);
    sp_view_unmap(&reader);
    return 0;
}
