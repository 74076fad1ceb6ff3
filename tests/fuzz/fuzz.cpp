// One libFuzzer target for all that reads what others wrote. The first byte chooses the reader.
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>

#include "io/csv/field_file.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "io/toml/menu_file.hpp"
#include "tests/master/rig.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

void read_and_find(std::string_view text) {
  static const std::array kPlans{plan_for(detector_named("toy-2d")),
                                 plan_for(detector_named("trackml"), {.min_pt = 0.3F}),
                                 plan_for(detector_named("fixed-target"), {.min_pt = 0.05F, .displaced = true}),
                                 plan_for(detector_named("half-planes"), {.displaced = true})};
  const Hits hits = read_hits("fuzz", bytes_of(text));
  cpu::CpuDevice().reconstruct(kPlans[text.size() % kPlans.size()], hits.columns());
}

void plan_and_find(std::string_view text) {
  const Detector detector = parse_detector({"fuzz", text});
  const auto plan = plan_for(detector, {.displaced = true});
  cpu::CpuDevice().reconstruct(plan, simulation::simulate(detector, {.tracks = 10}, 1).hits.columns());
}

/// Two bytes choose the columns and the detector. The rest are the columns as a client sends them.
void find_in_columns(std::string_view bytes) {
  static const std::array kPlans{plan_for(detector_named("timed")), plan_for(detector_named("stereo")),
                                 plan_for(detector_named("telescope")), plan_for(detector_named("velo"))};
  if (bytes.size() < 2) return;
  const unsigned choice = static_cast<unsigned char>(bytes[0]) | static_cast<unsigned char>(bytes[1]) << 8;
  EventShape shape{1, choice & (kAllHitColumns | kAllCellColumns)};
  if (!shape.is_valid()) return;
  shape.hits = static_cast<std::uint32_t>((bytes.size() - 2) / shape.bytes());
  cpu::CpuDevice().reconstruct(kPlans[choice >> 14], unpacked(shape, copy_of(bytes.substr(2, shape.bytes()))));
}

void read_menu(std::string_view text) { parse_menu("fuzz", text); }

void read_map(std::string_view text) {
  const auto path = std::filesystem::temp_directory_path() / ("sagitta-fuzz-" + std::to_string(getpid()));
  std::ofstream(path) << text;
  read_field_map(path);
}

/// Takes a byte of length, and then half as many bytes.
std::string_view take_frame(std::string_view& bytes) {
  if (bytes.empty()) return {};
  const std::string_view frame = bytes.substr(1, static_cast<unsigned char>(bytes.front()) / 2);
  bytes.remove_prefix(1 + frame.size());
  return frame;
}

/// The bytes are messages. The first byte of each tells its sender and how many frames follow its header. The senders
/// have a simple stream, one with shared memory, and none.
void handle_requests(std::string_view bytes) {
  Rig rig;
  rig.coordinator.on_request({"0", opening().SerializeAsString()}, rig.now);
  rig.coordinator.on_request({"1", opening_with_memory().SerializeAsString()}, rig.now);
  rig.finish_openings();  // a thread that outlives the input would pass for a leak
  while (!bytes.empty()) {
    const auto head = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    master::Incoming incoming{std::to_string(head % 4), take_frame(bytes), {}, true};
    for (int frame = 0; frame < head / 4 % 4; ++frame) incoming.payload.append(copy_of(take_frame(bytes)));
    rig.coordinator.on_request(std::move(incoming), rig.now);
    rig.pass(std::chrono::milliseconds(head));
  }
}

/// A header, and its packed lists.
void take_result(std::string_view bytes) {
  proto::Result header;
  if (header.ParseFromString(std::string(take_frame(bytes))))
    std::ignore = result_of(header, copy_of(bytes), 10).take_outcome();
}

}  // namespace
}  // namespace sagitta::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sagitta::testing;
  constexpr std::array kReaders{read_and_find, plan_and_find, read_map,       handle_requests,
                                take_result,   read_menu,     find_in_columns};
  static const bool kIsQuiet = (spdlog::set_level(spdlog::level::off), true);
  try {
    if (size > 0 && kIsQuiet) kReaders[data[0] % kReaders.size()]({reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const sagitta::EventError&) {     // NOLINT(bugprone-empty-catch): a refusal is a right answer
  } catch (const sagitta::SettingsError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
