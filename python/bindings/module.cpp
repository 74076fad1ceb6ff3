// sagitta._core: the C++ library as the package's Python code needs it. _core.pyi has the types.
#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include "common/system/memory.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "library/client.hpp"
#include "library/finder.hpp"
#include "python/bindings/hit_arrays.hpp"
#include "python/bindings/row_arrays.hpp"

namespace sagitta::python {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// Small events that come quickly wait so long to travel together.
constexpr auto kLongestHold = 2ms;

void throw_if_interrupted() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release release;
  return work();
}

/// A message may quote a file's bytes.
py::str text_of(const char* message) { return py::bytes(message).attr("decode")("utf-8", "replace"); }

/// Makes sagitta._core.Answer: the message of an error, or the fields of a result.
class AnswerMaker {
 public:
  explicit AnswerMaker(const Menu& menu) {
    py::list lines;
    for (const TriggerLine& line : menu) lines.append(line.name);
    lines_ = lines;
  }

  py::object operator()(const Result& result) const {
    const auto* found = std::get_if<Reconstruction>(&result.outcome);
    if (found == nullptr) return text_of(std::get<EventError>(result.outcome).what());
    const HitIds ids = result.hits->ids();
    const ResultColumns columns = *found;
    const py::array assignment = ids.are_unsigned ? unsigned_assignment_(ids, columns) : assignment_(ids, columns);
    return py::make_tuple(found->has_times ? timed_tracks_(ids, columns) : tracks_(ids, columns), assignment,
                          vertices_(ids, columns), lines_, found->fired, found->is_kept, found->saturated,
                          found->hits_outside, found->hits_repeated, found->hits_noisy,
                          found->clusters ? py::object(clusters_(ids, columns)) : py::none());
  }

 private:
  py::tuple lines_;
  RowArrays<TrackRow> tracks_;
  RowArrays<TimedTrackRow> timed_tracks_;
  RowArrays<ClusterRow> clusters_;
  RowArrays<AssignmentRow> assignment_;
  RowArrays<UnsignedAssignmentRow> unsigned_assignment_;
  RowArrays<VertexRow> vertices_;
};

/// An event is a tuple of columns, or the bytes of a file's path.
Hits event_of(const py::handle& event, WantedColumns wanted = {}) {
  if (py::isinstance<py::tuple>(event)) return hits_of(py::reinterpret_borrow<py::tuple>(event));
  return without_gil([path = event.cast<std::string>(), wanted] { return read_hits(path, wanted); });
}

class BoundStream {
 public:
  template <class Source>
  explicit BoundStream(const Source& source)
      : wanted(source.wanted()), answer_of_(source.menu()), stream_(without_gil([&] { return source.stream(); })) {}

  void submit(const py::handle& event) {
    try {
      stream().submit(event_of(event, wanted));
    } catch (const EventError& error) {
      stream().submit_failure(error);
    }
  }

  void submit_failure(const std::string& message) { stream().submit_failure(EventError(message)); }

  bool has_room() { return stream().has_room(); }
  std::size_t pending() { return stream().pending(); }

  py::list collect(bool waits) {
    if (!waits && Clock::now() - last_collected_ < kLongestHold) return py::list();
    const std::vector<Result> results = without_gil([&] { return stream().collect(waits ? 100ms : 0ms); });
    last_collected_ = Clock::now();
    throw_if_interrupted();
    py::list made;
    for (const Result& result : results) made.append(answer_of_(result));
    return made;
  }

  void wake() {
    if (stream_) stream_->wake();
  }

  void close() {
    // Once the GIL is let go, another thread may call `wake`.
    std::optional<Stream> ending = std::exchange(stream_, std::nullopt);
    without_gil([&] { ending.reset(); });
  }

  WantedColumns wanted;

 private:
  Stream& stream() { return stream_.value(); }

  AnswerMaker answer_of_;
  std::optional<Stream> stream_;
  Clock::time_point last_collected_;
};

class BoundFinder {
 public:
  BoundFinder(const Settings& settings, Devices::Kind kind, int threads, double event_budget)
      : finder_(without_gil([&] { return Finder(settings, {kind, threads, event_budget}); })),
        answer_of_(finder_.menu()) {}

  [[nodiscard]] py::object find(const py::handle& event) const {
    Hits hits = event_of(event, finder_.wanted());
    return answer_of_(without_gil([&] {
      return finder_.try_find(std::move(hits), [] {
        const py::gil_scoped_acquire gil;
        throw_if_interrupted();
      });
    }));
  }

  [[nodiscard]] WantedColumns wanted() const { return finder_.wanted(); }
  [[nodiscard]] BoundStream stream() const { return BoundStream(finder_); }

 private:
  Finder finder_;
  AnswerMaker answer_of_;
};

py::tuple read_columns(const py::bytes& path) {
  Hits hits = event_of(path);
  if (!hits.was_given_z) std::ranges::fill(hits.z, kAbsentZ);
  const auto array_of = [](const auto& column) { return py::array(std::ssize(column), column.data()); };
  return py::make_tuple(array_of(hits.id).view(hits.ids_are_unsigned ? "uint64" : "int64"), array_of(hits.x),
                        array_of(hits.y), array_of(hits.z));
}

/// Makes the fields of sagitta._hits._Places.
py::tuple places_of(std::vector<std::string> names, bool modules, bool times) {
  std::ranges::transform(names, names.begin(), canonical_name);
  const HitPlaces places = hit_places(names, {modules, times});
  return py::make_tuple(places.id, places.x, places.y, places.z, places.may_share_ids, places.are_measurements,
                        event_columns(names),
                        modules || times ? py::make_tuple(places.optional, places.optional.whole, places.optional.real)
                                         : py::object(py::none()));
}

void bind_options(py::module_& module) {
  py::class_<Settings>(module, "Settings")
      .def(py::init())
      .def_readwrite("detector", &Settings::detector)
      .def_readwrite("field", &Settings::field)
      .def_readwrite("min_pt", &Settings::min_pt)
      .def_readwrite("displaced", &Settings::displaced)
      .def_readwrite("displaced_radius", &Settings::displaced_radius)
      .def_readwrite("displaced_d0", &Settings::displaced_d0)
      .def_readwrite("menu", &Settings::menu)
      .def_readwrite("mask", &Settings::mask)
      .def_readwrite("keep", &Settings::keep)
      .def_readwrite("check", &Settings::check);
  py::class_<ServiceOptions>(module, "ServiceOptions")
      .def(py::init())
      .def_readwrite("endpoints", &ServiceOptions::endpoints)
      .def_readwrite("name", &ServiceOptions::name)
      .def_readwrite("priority", &ServiceOptions::priority)
      .def_readwrite("timeout", &ServiceOptions::timeout)
      .def_readwrite("key", &ServiceOptions::key)
      .def_readwrite("server_key", &ServiceOptions::server_key)
      .def_readwrite("notify", &ServiceOptions::notify);
  py::enum_<Devices::Kind>(module, "Device")
      .value("auto", Devices::Kind::kAuto)
      .value("cpu", Devices::Kind::kCpu)
      .value("cuda", Devices::Kind::kCuda);
}

/// The classes are the package's, so that they have its name and can be pickled.
void translate_errors(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's choice
  const auto raise = [](const char* name, const std::exception& error) {
    PyErr_SetObject(py::module_::import("sagitta._errors").attr(name).ptr(), text_of(error.what()).ptr());
  };
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const SettingsError& error) {
    raise("SettingsError", error);
  } catch (const EventError& error) {
    raise("EventError", error);
  } catch (const ServiceError& error) {
    raise("ServiceError", error);
  }
}

std::pair<bool, bool> pair_of(WantedColumns wanted) { return {wanted.modules, wanted.times}; }

void bind(py::module_& module) {
  keep_freed_memory();
  py::register_local_exception_translator(translate_errors);
  bind_options(module);
  const py::class_<OptionalPlaces> places(module, "OptionalPlaces");
  py::class_<BoundStream>(module, "Stream")
      .def_property_readonly("wanted", [](const BoundStream& stream) { return pair_of(stream.wanted); })
      .def("submit", &BoundStream::submit)
      .def("submit_failure", &BoundStream::submit_failure)
      .def("has_room", &BoundStream::has_room)
      .def("pending", &BoundStream::pending)
      .def("collect", &BoundStream::collect)
      .def("wake", &BoundStream::wake)
      .def("close", &BoundStream::close);
  py::class_<BoundFinder>(module, "Finder")
      .def(py::init<const Settings&, Devices::Kind, int, double>())
      .def_property_readonly("wanted", [](const BoundFinder& finder) { return pair_of(finder.wanted()); })
      .def("find", &BoundFinder::find)
      .def("stream", &BoundFinder::stream);
  module.def("connect", [](const Settings& settings, const ServiceOptions& service) {
    return BoundStream(without_gil([&] { return Client(settings, service); }));
  });
  module.def("read_columns", read_columns);
  module.def("places_of", places_of);
  py::list detectors;
  for (const DetectorText& detector : built_in_detectors()) detectors.append(detector.name);
  module.attr("detectors") = py::tuple(detectors);
  module.attr("default_event_budget") = kDefaultEventBudget;
  module.attr("no_global_positions") = kNoGlobalPositions;
  module.attr("version") = SAGITTA_VERSION;
}

}  // namespace
}  // namespace sagitta::python

PYBIND11_MODULE(_core, module) { sagitta::python::bind(module); }  // NOLINT(readability-identifier-naming)
