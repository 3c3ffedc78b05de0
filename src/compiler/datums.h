// PostgreSQL's types and Datums, as the device holds them.
#pragma once

#include "src/server.h"

#include "kernels/scan/heap_pages.h"

namespace pg_gpu {

struct TypeLayout {
    Oid base_type;  // under any domains
    Storage storage;
    int16 length;
    int8_t fixed_scale;        // see Attribute
    bool is_packable = false;  // a varlena whose functions accept a one-byte header

    static TypeLayout of(Oid type, int32 typmod = -1);
};

char* c_string_of(Datum string);

uint8_t alignment_in_bytes(char code);

// Whether a varlena is compressed or stored elsewhere.
bool is_toasted(Datum datum);

// What follows a varlena's header, in the Datum or in its detoasted copy.
Bytes varlena_contents(Datum datum);

// As a column holds it. Bytes stay in the Datum, or in its detoasted copy.
Value stored_value(Datum datum, const TypeLayout& layout);

// As a register holds it.
Value operand_value(Datum datum, const TypeLayout& layout);

// The Datum of a stored value that is present and not bytes, allocated if need be as a heap tuple would hold it.
Datum datum_of(const Value& stored, const TypeLayout& layout);

// The same for a register's value, which may be bytes.
Datum datum_of_operand(Value value, const TypeLayout& layout);

}  // namespace pg_gpu
