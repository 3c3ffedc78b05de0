// MD5 (RFC 1321), and the hexadecimal text of it and of a uuid.
#pragma once

#include "kernels/values/identifiers.h"
#include "kernels/values/scratch.h"

namespace pg_gpu {

PORTABLE bool has_hyphen_before(uint32_t byte) { return byte >= 4 && byte <= 10 && byte % 2 == 0; }

PORTABLE Maybe<Bytes> hexadecimal(Uuid bytes, bool has_hyphens, Scratch scratch) {
    const uint32_t size = has_hyphens ? 36 : 32;
    uint8_t* const start = scratch.allocate(size);
    if (start == nullptr) return undecided;
    uint8_t* next = start;
    for (uint32_t i = 0; i < 16; ++i) {
        const auto byte = static_cast<uint8_t>((i < 8 ? bytes.first : bytes.second) >> (8 * (i % 8)));
        if (has_hyphens && has_hyphen_before(i)) *next++ = '-';
        *next++ = static_cast<uint8_t>(byte / 16 + (byte / 16 < 10 ? '0' : 'a' - 10));
        *next++ = static_cast<uint8_t>(byte % 16 + (byte % 16 < 10 ? '0' : 'a' - 10));
    }
    return Bytes{start, size};
}

PORTABLE Maybe<Bytes> uuid_to_text(Uuid value, Scratch scratch) { return hexadecimal(value, true, scratch); }

// With all of its usual hyphens or with none. Any other spelling is undecided.
OUTLINED Maybe<Uuid> text_to_uuid(Bytes text) {
    if (text.size != 32 && text.size != 36) return undecided;
    Uuid value{0, 0};
    const uint8_t* next = text.data;
    for (uint32_t i = 0; i < 32; ++i) {
        if (text.size == 36 && i % 2 == 0 && has_hyphen_before(i / 2) && *next++ != '-') return undecided;
        const uint32_t digit = *next - uint32_t{'0'};
        const uint32_t letter = (*next++ | 0x20U) - 'a';
        if (digit > 9 && letter > 5) return undecided;
        (i < 16 ? value.first : value.second) |= uint64_t{digit <= 9 ? digit : letter + 10} << (4 * ((i % 16) ^ 1));
    }
    return value;
}

// A word of the message, which goes on with a one bit, zeros and its size in bits.
PORTABLE uint32_t md5_word(Bytes message, uint32_t position, uint32_t padded_size) {
    if (position == padded_size - 8) return message.size * 8;
    const auto word = position < message.size ? static_cast<uint32_t>(word_at(message, position)) : 0;
    return message.size - position < 4 ? word | 0x80U << (8 * (message.size - position)) : word;
}

OUTLINED Maybe<Bytes> md5_of(Bytes message, Scratch scratch) {
    // The first 32 bits of |sin 1| to |sin 64|.
    static constexpr uint32_t kSines[64] = {
        0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
        0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
        0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
        0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
        0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
        0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
        0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
        0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391};
    static constexpr uint8_t kRotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t state[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    const uint32_t padded_size = align_up(message.size + 9, 64U);
    for (uint32_t block = 0; block < padded_size; block += 64) {
        uint32_t words[16];
        for (uint32_t i = 0; i < 16; ++i) words[i] = md5_word(message, block + 4 * i, padded_size);
        uint32_t a = state[0];
        uint32_t b = state[1];
        uint32_t c = state[2];
        uint32_t d = state[3];
        UNROLL
        for (uint32_t step = 0; step < 64; ++step) {
            const uint32_t round = step / 16;
            const uint32_t mixed = round == 0   ? (b & c) | (~b & d)
                                   : round == 1 ? (b & d) | (c & ~d)
                                   : round == 2 ? b ^ c ^ d
                                                : c ^ (b | ~d);
            const uint32_t index = round == 0 ? step : round == 1 ? 5 * step + 1 : round == 2 ? 3 * step + 5 : 7 * step;
            const uint32_t sum = a + mixed + kSines[step] + words[index % 16];
            const uint32_t rotation = kRotations[round][step % 4];
            a = d;
            d = c;
            c = b;
            b += sum << rotation | sum >> (32 - rotation);
        }
        state[0] += a;
        state[1] += b;
        state[2] += c;
        state[3] += d;
    }
    return hexadecimal({uint64_t{state[1]} << 32 | state[0], uint64_t{state[3]} << 32 | state[2]}, false, scratch);
}

}  // namespace pg_gpu
