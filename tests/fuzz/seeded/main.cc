// Drives the commands fuzzer without libFuzzer, and so without its guidance: the same inputs every time, in any build.
#include <cstdint>
#include <iostream>
#include <string>

#include "tests/support/generator.h"
#include "tests/support/paths.h"

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv);
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed);
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size);

// The mutator leaves changes of single bytes to libFuzzer.
extern "C" size_t LLVMFuzzerMutate(char* /*data*/, size_t size, size_t /*max_size*/) { return size; }

int main(int argc, char** argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  using namespace scoria;
  constexpr size_t kMaxBytes = 16 << 10;
  constexpr unsigned kMutationsPerInput = 20;
  const std::string start = ReadFile(SourcePath("tests/fuzz/seeds.txt"));
  const uint64_t first = NumberFromEnvironment("SCORIA_TEST_SEED", 0);
  for (uint64_t seed = first; seed < first + NumberFromEnvironment("SCORIA_FUZZ_SEEDS", 300); ++seed) {
    std::string input = start;
    for (unsigned i = 0; i < kMutationsPerInput; ++i) {
      const size_t size = input.size();
      input.resize(kMaxBytes);
      input.resize(LLVMFuzzerCustomMutator(input.data(), size, kMaxBytes, 1 + seed * kMutationsPerInput + i));
    }
    std::cerr << "seed " << seed << '\n';
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
