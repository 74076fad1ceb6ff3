// Every stated limit on input. Each lies well above real use; docs/formats.md lists them for users.
#pragma once

#include <cstddef>

namespace sagitta::limits {

inline constexpr std::size_t kHitsPerEvent = 4'000'000;
inline constexpr std::size_t kCellsPerEvent = 10'000'000;
inline constexpr float kTime = 1e5F;  ///< ns; single precision still holds a time so far from the event's to 4 ps
inline constexpr std::size_t kLineBytes = 65'536;
inline constexpr std::size_t kTableBytes = std::size_t{1} << 30;  ///< of a CSV file, once decompressed
inline constexpr std::size_t kTomlBytes = 131'072;
inline constexpr int kDotsPerTomlLine = 500;
inline constexpr int kLayers = 250;
inline constexpr std::size_t kModules = 250'000;
inline constexpr std::size_t kDetectorBytes = std::size_t{48} << 20;  ///< of a file with its table of modules
inline constexpr std::size_t kCorners = 64;                           ///< of a sensor's outline
inline constexpr int kChannels = 32'000;                              ///< of a sensor, along each axis
inline constexpr std::size_t kClusterSizes = 128;                     ///< that have their own resolution
inline constexpr std::size_t kImportedSensors = 500;                  ///< more would not fit into kTomlBytes
inline constexpr float kSensorThickness = 10;                         ///< mm
inline constexpr int kModulesAtOnePlace = 256;
inline constexpr std::size_t kJsonBytes = std::size_t{1} << 30;  ///< of a geometry or a digitization
inline constexpr int kJsonDepth = 100;
inline constexpr std::size_t kJsonValues = 30'000'000;
inline constexpr std::size_t kFieldRows = 10'000'000;
inline constexpr std::size_t kFieldNodes = 1'000'000;  ///< in r and z
inline constexpr int kBoxNodes = 700'000;              ///< in x, y and z; a file with more is thinned
inline constexpr float kLength = 50'000;               ///< mm; any coordinate of a detector
inline constexpr float kTesla = 30;
inline constexpr float kLowestMinPt = 0.05F;  ///< GeV
inline constexpr float kHighestMinPt = 1000;  ///< GeV

inline constexpr std::size_t kMessageBytes = std::size_t{160} << 20;
inline constexpr std::size_t kSettingsBytes = kDetectorBytes + (std::size_t{9} << 20);
inline constexpr std::size_t kStreams = 128;
inline constexpr std::size_t kCountedLines = 10'000;  ///< different names of trigger lines in a service's status
inline constexpr int kHighestPriority = 100;

}  // namespace sagitta::limits
