#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace sagitta {

/// In bytes, of an error or a refusal that a service sends.
inline constexpr std::size_t kLongestServiceMessage = 1000;

/// Text from a file or a peer, cut short and with control characters replaced, to be shown in a message.
inline std::string printable(std::string_view text, std::size_t longest = 60) {
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace sagitta
