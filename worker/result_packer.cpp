#include "worker/result_packer.hpp"

#include "common/wire/result_message.hpp"

namespace sagitta::worker {

void ResultPacker::close(std::uint64_t stream) {
  std::erase_if(rooms_, [&](const auto& entry) { return entry.second.stream == stream; });
}

void ResultPacker::add(const std::vector<Answer>& answers, proto::Report& report, Payload& payload) {
  std::vector<WritableBytes> targets(answers.size());
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < answers.size(); ++index) {
    proto::Result& header = *report.add_results();
    put_header(answers[index], header);
    const std::size_t size = packed_size(header);
    auto room = rooms_.extract(header.id());
    if (size == 0) continue;
    header.set_in_slot(!room.empty() && room.mapped().bytes.view.size() >= size);
    targets[index] = header.in_slot() ? std::move(room.mapped().bytes) : allocate_bytes(size);
    if (!header.in_slot()) payload.append(targets[index].part(0, size));
    bytes += size;
  }
  threads_.for_each(answers.size(), bytes, [&](std::size_t index) {
    if (targets[index].data != nullptr) pack(answers[index].result.columns(), targets[index].data);
  });
}

}  // namespace sagitta::worker
