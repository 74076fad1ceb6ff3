// Compiled once for each vector width; SAGITTA_TARGET names the constant that the build defines.
#include <omp.h>

#include <algorithm>
#include <atomic>

#include "tracking/backends/cpu/pipeline_targets.hpp"
#include "tracking/pipeline.hpp"

namespace sagitta::cpu {
namespace {

using tracking::Job;
using tracking::Step;

void sum_those_before(int* bins, int count) {
  int total = 0;
#pragma omp simd reduction(inscan, + : total)
  for (int bin = 0; bin < count; ++bin) {
    total += bins[bin];
#pragma omp scan inclusive(total)
    bins[bin] = total - bins[bin];
  }
}

template <class Stage>
constexpr bool kScatters = requires { Stage::kScatters; };

class LoopRunner {
 public:
  LoopRunner(const Job& job, const RunOptions& options)
      : job_(job), alone_(job), control_(options.control), profile_(options.profile) {
    job_.shared = true;
    alone_.shared = false;
  }

  template <class Stage>
  void run(Step step) const {
    if (control_->gives_up()) return;
    const int threads = control_->threads();
    const int size = Stage::size(alone_, step);
    if (profile_ != nullptr) profile_->begin();
    // Chunks are small enough to even out the threads, and whole cache lines of any column.
    const int chunk = std::max(size / (threads * 16) / 64, 1) * std::max(Stage::kItems, 64);
    if (threads == 1 || size <= chunk || kScatters<Stage>) {
      run_range<Stage>(alone_, step, 0, size);
    } else {
      // A stage can take seconds, so a thread whose core is wanted back leaves after its chunk.
      std::atomic<int> next = 0;
#pragma omp parallel num_threads(threads)
      for (int first = 0; omp_get_thread_num() < control_->threads() && (first = next.fetch_add(chunk)) < size;)
        run_range<Stage>(job_, step, first, std::min(first + chunk, size));
    }
    if (profile_ != nullptr) profile_->end(typeid(Stage), size);
  }

  template <class List>
  void sum_up(Step step) const {
    const int count = List::size(job_, step);
    if (count == 0 || control_->gives_up()) return;
    if (profile_ != nullptr) profile_->begin();
    sum_those_before(List::counts(job_), count);
    if (profile_ != nullptr) profile_->end(typeid(List), count);
  }

 private:
  template <class Stage>
  [[gnu::noinline]] void run_range(const Job& given, Step step, int begin, int end) const {
    // A private copy tells the compiler that the stage's stores cannot change it.
    const Job job = given;
    const tracking::WorkControl& control = *control_;
    for (int first = begin; first < end && !control.gives_up(); first += Stage::kItems) {
      const int last = std::min(first + Stage::kItems, end);
      if constexpr (requires { typename Stage::Scratch; }) {
        typename Stage::Scratch scratch;
        Stage::run(job, step, first, last, scratch);
      } else {
        Stage::run(job, step, first, last);
      }
    }
  }

  Job job_, alone_;
  const tracking::WorkControl* control_;
  StageProfile* profile_;
};

void reconstruct(const Job& job, const RunOptions& options) {
  const LoopRunner runner(job, options);
  tracking::SAGITTA_LANES::Pipeline(runner, job.tables).reconstruct();
}

}  // namespace

extern const VectorTarget SAGITTA_TARGET{SAGITTA_TARGET_NAME, HWY_NATIVE_FMA != 0, &reconstruct};

}  // namespace sagitta::cpu
