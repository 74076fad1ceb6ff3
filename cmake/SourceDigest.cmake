# Writes source_digest.cpp, with a digest of the contents of SOURCES, into the working directory.
foreach(source ${SOURCES})
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 16 digest)
file(WRITE source_digest.cpp
  "#include \"cli/source_digest.hpp\"\n\nsagitta::Digest sagitta::cli::source_digest() { return 0x${digest}; }\n")
