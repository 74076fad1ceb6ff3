#include "io/file_source.hpp"

#include "common/system/detached.hpp"
#include "common/system/signals.hpp"
#include "io/csv/hits_file.hpp"
#include "io/files/digest.hpp"

namespace sagitta {
namespace {

/// What a file's events point into.
struct FileContents {
  SharedBytes columns;
  std::vector<std::int64_t> ids;
};

}  // namespace

FileSource::Events FileSource::read(const EventFile& file) const {
  InputEvent event{.name = file.name, .origin = file.path.string()};
  try {
    const auto hits = std::make_shared<Hits>(read_hits(file.path, binder_.wanted()));
    event.digest = digest_of(*hits);
    const SharedHits bound = binder_.bind(hits, event.origin);
    const auto contents = std::make_shared<FileContents>();
    contents->columns = packed({bound, nullptr});
    contents->ids = std::move(hits->id);
    event.hits = unpacked(shape_of(bound), {contents->columns.view, contents});
    event.ids = {contents->ids, hits->ids_are_unsigned};
    event.has_result = has_result_(event);
  } catch (const EventError& error) {
    event.error = error;
  }
  return {std::move(event)};
}

std::optional<InputEvent> FileSource::next() {
  // The signal that asks for a stop may also break off a read, which is then no fault of the file.
  while (read_.empty() && !reading_.empty() && has_finished(reading_.front()) && !stop_requested()) {
    read_ = reading_.front().get();
    reading_.pop_front();
  }
  for (; next_file_ < files_.size() && reading_.size() < most_reading_; ++next_file_)
    reading_.push_back(readers_.start([this, &file = files_[next_file_]] { return read(file); }));
  if (read_.empty()) return std::nullopt;
  std::optional event = std::move(read_.front());
  read_.pop_front();
  return event;
}

}  // namespace sagitta
