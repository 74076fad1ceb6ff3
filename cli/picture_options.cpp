#include "cli/picture_options.hpp"

#include "io/files/atomic_file.hpp"

namespace sagitta::cli {

void add_cuts(const Command& command, validation::ScoreCuts& cuts) {
  command.option("--min-pt", "GEV", cuts.min_pt, "count particles from this momentum").within(0, 1e6);
  command.option("--max-eta", "ETA", cuts.max_eta, "and up to this |eta|").within(0, 100);
  command.option("--min-layers", "N", cuts.min_layers, "with hits in so many layers").within(1, 1000);
  command.option("--min-radius", "MM", cuts.min_radius, "made at least so far from the z axis").within(0, 1e6);
  command.option("--max-radius", "MM", cuts.max_radius, "and at most so far").within(0, 1e6);
}

void PageFile::check() const {
  namespace fs = std::filesystem;
  // A page replaces what has its name, which a folder or a device must not suffer.
  if (path.empty() || (fs::exists(path) && !fs::is_regular_file(path)))
    throw SettingsError("'" + path + "' is not a file; give a name such as page.html");
  if (fs::exists(path) && !force) throw SettingsError(path + " exists; --force overwrites it");
  if (!fs::is_directory(fs::absolute(path).parent_path())) throw SettingsError(path + ": its folder does not exist");
}

void PageFile::write(std::string html) const { write_file({path, std::move(html)}); }

}  // namespace sagitta::cli
