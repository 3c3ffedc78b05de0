// Runs an automaton over a long text with all of a warp's lanes.
//
// Each lane takes a piece, and guesses the state at its start from the characters just before it. A lane's result
// counts if its guess is the state in which the lane before it ended. Most patterns forget all but their last few
// characters, so most guesses are right.
#pragma once

#include "kernels/values/long_values.h"
#include "kernels/values/pattern.h"

namespace pg_gpu {

PORTABLE uint32_t start_of_character(Bytes text, uint32_t position, const Automaton& automaton) {
    const uint32_t last = lesser(position + 3, text.size);
    while (automaton.encoding == kUtf8 && position < last && is_continuation(text.data[position])) ++position;
    return lesser(position, text.size);
}

// It takes the place of run_automaton in the interpreter that has every primitive.
PORTABLE Maybe<bool> share_automaton(Long<> operand, Table<Automaton> table, Team<8192> team) {
    constexpr uint32_t kRunUpBytes = 128;
    const Bytes text = operand.contents;
    if (!team.is_warp) return run_automaton(text, table);
    const Automaton& automaton = *table.data;
    const uint32_t piece = lesser(divide_up(text.size, warp::kLanes), 2048U);
    uint32_t rounds_left = 32 + 4 * text.size / (warp::kLanes * piece);
    uint32_t state = automaton.start;
    for (uint32_t position = 0; position < text.size && !automaton.is_final(state);) {
        if (rounds_left-- == 0) return undecided;
        const uint32_t own = position + warp::lane() * piece;
        const uint32_t begin = warp::lane() == 0 ? position : start_of_character(text, own, automaton);
        const uint32_t end = start_of_character(text, own + piece, automaton);
        const uint32_t run_up = warp::lane() == 0 ? begin : start_of_character(text, own - kRunUpBytes, automaton);
        const uint32_t guess = automaton.after(state, text.slice(run_up, begin));
        const uint32_t reached = automaton.after(guess, text.slice(begin, end));
        const uint32_t before = warp::read_lane(reached, warp::lane() - 1);
        const uint32_t wrong = warp::ballot(warp::lane() > 0 && guess != before);
        const uint32_t last = (wrong != 0 ? lowest_bit(wrong) : warp::kLanes) - 1;
        state = warp::read_lane(reached, last);
        position = warp::read_lane(end, last);
    }
    return automaton.verdict_at_end(state);
}

}  // namespace pg_gpu
