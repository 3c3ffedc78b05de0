// The kernels that find symbols (kernels/values/symbols.h) for a streamed chunk's strings, and measure their codes.
//
// A string is cut into *tokens*, by its own bytes alone: a word with the spaces and punctuation after it, or two
// digits. The tokens that save most in a sample become the symbols. So compressing needs no search for a longest match.
#pragma once

#include "kernels/scan/measure.h"
#include "kernels/values/symbols.h"

namespace pg_gpu {

struct Token {
    uint64_t bytes;
    uint32_t size;

    // It takes so many codes if it is no symbol.
    [[nodiscard]] PORTABLE uint32_t plain_codes() const {
        const uint64_t low_bytes = ~((bytes & 0x70 * kOnes) + 0x70 * kOnes);  // the top bit of those below kHalfBytes
        return size + count_bits((bytes | low_bytes) & kTopBits >> (64 - 8 * size));
    }

    PORTABLE static Token at(Bytes text, uint32_t position) {
        const uint64_t word = word_at(text, position);
        // Each of these has the top bit of the bytes that are such.
        const auto between = [](uint64_t bytes, uint64_t first, uint64_t last) {
            return ((bytes | kTopBits) - first * kOnes) & ((last * kOnes | kTopBits) - (bytes & ~kTopBits)) & kTopBits;
        };
        const uint64_t letters = between(word | 0x20 * kOnes, 'a', 'z') | (word & kTopBits);
        const uint64_t digits = between(word, '0', '9') & ~letters;
        const uint64_t marks = between(word, 1, 127) & ~letters & ~digits;
        const auto leading = [](uint64_t flags) { return ((~flags & kTopBits) - 1) & ~(~flags & kTopBits) & kTopBits; };
        const uint64_t taken = (digits & 0x80) != 0 ? digits & 0x8080 : leading(leading(letters) | marks);
        const uint32_t size = greater(count_bits(taken), 1U);
        return {word & (~uint64_t{0} >> (64 - 8 * size)), size};
    }

private:
    static constexpr uint64_t kOnes = 0x0101010101010101;
};

// One column's tokens, in a hash table that drops those which find no room. It starts as zeros.
struct SymbolTable {
    static constexpr uint32_t kBuckets = 2048;
    static constexpr uint32_t kProbes = 4;

    uint64_t tokens[kBuckets];
    uint32_t savings[kBuckets];
    uint8_t codes[kBuckets];  // 0 for a token that is no symbol
    uint64_t symbols[kSymbols];

    PORTABLE static uint32_t bucket_of(uint64_t token, uint32_t probe) {
        return (static_cast<uint32_t>((token * 0x9E3779B97F4A7C15) >> 40) + probe) % kBuckets;
    }

    PORTABLE void count(Token token) {
        for (uint32_t probe = 0; probe < kProbes && token.size > 1; ++probe) {
            const uint32_t bucket = bucket_of(token.bytes, probe);
            const uint64_t found = atomic::compare_and_swap(&tokens[bucket], uint64_t{0}, token.bytes);
            if (found == 0 || found == token.bytes)
                return static_cast<void>(atomic::add(&savings[bucket], token.plain_codes() - 1));
        }
    }

    [[nodiscard]] PORTABLE uint32_t code_of(Token token) const {
        for (uint32_t probe = 0; probe < kProbes && token.size > 1; ++probe) {
            const uint32_t bucket = bucket_of(token.bytes, probe);
            if (tokens[bucket] == token.bytes || tokens[bucket] == 0) return codes[bucket];
        }
        return 0;
    }

    // Calls `write` with each of a string's codes.
    template <class Write>
    PORTABLE void compress(Bytes text, Write write) const {
        NO_UNROLL
        for (uint32_t position = 0; position < text.size;) {
            const Token token = Token::at(text, position);
            position += token.size;
            const uint32_t code = code_of(token);
            if (code != 0) write(code);
            NO_UNROLL
            for (uint32_t i = 0; i < token.size && code == 0; ++i) {
                const auto byte = static_cast<uint8_t>(token.bytes >> (8 * i));
                const bool is_own_code = byte >= kHalfBytes && byte < kFirstSymbol;
                write(is_own_code ? byte : byte % kHalfBytes);
                if (!is_own_code) write(byte / kHalfBytes);
            }
        }
    }

    [[nodiscard]] PORTABLE uint32_t compressed_size(Bytes text) const {
        uint32_t size = 0;
        compress(text, [&](uint32_t /*code*/) { ++size; });
        return size;
    }

    // Makes symbols of the tokens that save most. Every lane calls it.
    PORTABLE void choose() {
        const auto count_above = [&](uint32_t least) {
            uint32_t count = 0;
            for (uint32_t i = warp::lane(); i < kBuckets; i += warp::kLanes) count += atomic::read(&savings[i]) > least;
            return warp::sum(count);
        };
        constexpr uint32_t kHighestBar = 1024;
        const uint32_t bar = last_at_most(kHighestBar, [&](uint32_t least) { return count_above(least) >= kSymbols; });
        uint32_t chosen = 0;
        // Those just above the bar get the codes that are left.
        for (uint32_t round = 0; round < 2; ++round) {
            for (uint32_t i = warp::lane(); i < kBuckets; i += warp::kLanes) {
                const uint32_t saving = atomic::read(&savings[i]);
                const bool is_next = round == 0 ? saving > bar + 1 : saving == bar + 1;
                const uint32_t votes = warp::ballot(is_next);
                if (const uint32_t index = chosen + warp::rank(votes); is_next && index < kSymbols) {
                    symbols[index] = atomic::read(&tokens[i]);
                    codes[i] = static_cast<uint8_t>(kFirstSymbol + index);
                }
                chosen += count_bits(votes);
            }
        }
    }
};

// Whether compressing makes the strings smaller by enough to pay for expanding them.
PORTABLE bool repays_expanding(uint64_t compressed_bytes, uint64_t bytes) { return 4 * compressed_bytes <= 3 * bytes; }

struct ChooseSymbolsTask {
    static constexpr const char* kName = "choose_symbols";

    FreshColumns fresh;   // that have been measured
    SymbolTable* tables;  // for each column that holds bytes
};

// A warp takes a column. It leaves `compressed_bytes` at 1 if the sample shrinks well.
PORTABLE void run_kernel(const ChooseSymbolsTask& task, const Pacing& pacing, Worker worker) {
    constexpr uint32_t kSampleBytes = 16 << 10;
    constexpr uint32_t kShortest = 8;  // on average
    const FreshColumns& fresh = task.fresh;
    for_each_item(pacing, worker, fresh.count, [&](uint32_t column) {
        Measurement& measured = fresh.measurements[column];
        if (fresh.columns[column].storage != Storage::kVarlena || measured.suits_dictionary(fresh.rows) ||
            measured.high.maximum() > kMaxCompressedBytes || measured.high.maximum() < kShortest ||
            measured.bytes < kSampleBytes)
            return;
        const FreshValues values = fresh.values_of(column);
        SymbolTable& table = task.tables[fresh.columns[column].dictionary];
        const uint32_t stride = measured.bytes / kSampleBytes;
        const auto for_each_sample = [&](uint32_t first, auto use) {
            for (uint32_t row = first + warp::lane() * stride; row < fresh.rows; row += warp::kLanes * stride) {
                if (values.is_present(row)) use(unpack<Bytes>(values[row]));
            }
        };
        for_each_sample(0, [&](Bytes text) {
            for (uint32_t position = 0; position < text.size;) {
                const Token token = Token::at(text, position);
                table.count(token);
                position += token.size;
            }
        });
        warp::sync();
        table.choose();
        warp::sync();
        uint32_t bytes = 0;
        uint32_t codes = 0;
        for_each_sample(stride / 2, [&](Bytes text) {
            bytes += text.size;
            codes += table.compressed_size(text);
        });
        codes = warp::sum(codes);
        if (repays_expanding(codes, warp::sum(bytes)) && warp::lane() == 0) measured.compressed_bytes = 1;
    });
}

struct MeasureCodesTask {
    static constexpr const char* kName = "measure_codes";

    FreshColumns fresh;
    const SymbolTable* tables;
};

PORTABLE void run_kernel(const MeasureCodesTask& task, const Pacing& pacing, Worker worker) {
    const FreshColumns& fresh = task.fresh;
    fresh.for_each_slice(pacing, worker, fresh.count, [&](uint32_t column, uint32_t first, uint32_t end) {
        uint32_t* total = &fresh.measurements[column].compressed_bytes;
        if (atomic::read(total) == 0) return;
        const FreshValues values = fresh.values_of(column);
        const SymbolTable& table = task.tables[fresh.columns[column].dictionary];
        uint32_t codes = 0;
        for (uint32_t row = first + warp::lane(); row < end; row += warp::kLanes)
            codes += values.is_present(row) ? table.compressed_size(unpack<Bytes>(values[row])) : 0;
        claim_together(total, codes);
    });
}

}  // namespace pg_gpu
