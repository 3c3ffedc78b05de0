// The functions of other extensions that a device computes.
//
// None of those extensions is needed to build or run pg_gpu. A function is recognised by its membership of one whose
// version is known, and by the C function that it names. Its SQL name and its schema do not matter.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

struct ExtensionFunction {
    const char* symbol;
    const char* first_type;  // of its arguments, since one C function may serve several types
    int argument_count;
    Operand (*translate)(Translator&, const Call&);
};

struct Extension {
    using Version = std::pair<int, int>;

    const char* name;
    Version oldest;
    Version newest;
    std::span<const ExtensionFunction> functions;
};

struct Recognition {
    const ExtensionFunction* function = nullptr;
    const char* refusal = nullptr;  // if only the extension's version stands in the way
};

// It reads the catalogs each time, and loads the function's library.
Recognition recognise(Oid function);

// Of an expression that calls a function. It is null for any other, and for none.
const ExtensionFunction* extension_function_in(const Node* expression);

// Has plans made again when an extension is updated, or gains or loses a member.
void watch_extensions();

}  // namespace pg_gpu
