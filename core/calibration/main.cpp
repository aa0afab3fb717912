// graphtune-calibrate BACKEND ADDRESS DEVICE RESULT-FILE. Graphtune starts it; see core/live/calibrator.h.

#include "core/base/files.h"
#include "core/calibration/probes.h"
#include "core/protocol/messages.h"

using namespace graphtune;

namespace {

Calibration calibrate(const std::vector<std::string>& arguments)
{
#if GRAPHTUNE_WITH_CUDA
    if (arguments[0] == backendName(Backend::Cuda))
        return calibrateCuda(arguments[1]);
#endif
    return calibrateOpenCl(arguments[1], arguments[2]);
}

} // namespace

int main(int argc, char** argv)
try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() != 4)
        return 2;
    Calibration calibration;
    try {
        calibration = calibrate(arguments);
    } catch (const Error& error) {
        calibration.failure = fmt::format("The calibration could not run. {}", error.what());
    }
    writeFile(arguments[3], encode(calibration));
    return 0;
} catch (const std::exception&) {
    return 2;
}
