// Built against the installed library. Prints the assignment of a file's hits, which it gives in reverse order.
#include <algorithm>
#include <iostream>
#include <sagitta/finder.hpp>

int main(int /*argc*/, char** argv) {
  sagitta::Hits hits = sagitta::read_event(argv[1]);
  std::ranges::reverse(hits.id);
  for (auto* column : {&hits.x, &hits.y, &hits.z}) std::ranges::reverse(*column);
  std::cout << "hit_id,track_id\n";
  sagitta::Finder({.detector = "toy"}).find(hits).for_each_hit([&](int hit, int track) {
    std::cout << hits.id[hit] << ',' << track + 1 << '\n';
  });
}
