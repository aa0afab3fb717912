#pragma once

#include "core/agent/opencl/recording.h"

namespace graphtune {

/// A command buffer as a rehearsal needs it described, and the program's objects that stand behind that.
class StagePlan {
public:
    /// Reads no data. Throws Error that says why the buffer cannot be rehearsed.
    explicit StagePlan(const Recording& recording);

    rehearsal::Stage stage; ///< Still without its programs.
    cl_device_id device;
    std::vector<cl_mem> memories;     ///< As in the stage.
    std::vector<cl_program> programs; ///< By a command's `program`.
    std::uint64_t bytes = 0;          ///< Of all copies of memory objects.

private:
    rehearsal::Command staged(const RecordedCommand& recorded);
    std::uint32_t positionOf(cl_mem memory);

    std::map<cl_mem, std::uint32_t> m_positions;
};

/// Why the buffer cannot be rehearsed, as far as that shows without trying.
GroupSizeHazard rehearsalObstacle(const Recording& recording);

} // namespace graphtune
