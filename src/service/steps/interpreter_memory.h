// How the interpreter is launched for a program, and the channel's memory that it then works in.
#pragma once

#include "src/service/steps/step.h"

namespace pg_gpu {

class InterpreterMemory {
public:
    // Adds what it needs to the layout. `workers` is the most that the launch may have.
    InterpreterMemory(Context& context, const Program& program, ExpandedStrings expanded, uint32_t workers,
                      BlockLayout& layout, bool is_sink = false);

    // Completes the task. `memory` is where the layout starts.
    [[nodiscard]] Launch launch(EvaluateTask task, uint8_t* memory) const;

private:
    Repertoire repertoire_;
    ExpandedStrings expanded_;
    uint32_t batch_rows_;
    uint32_t shared_bytes_;
    uint32_t workers_;
    Section<uint8_t> scratch_{};
    Section<uint8_t> expanded_memory_{};
    Section<uint8_t> saved_workspaces_{};
};

}  // namespace pg_gpu
