// Patterns for the generator that between them send every command that writes, in most of its forms.
#pragma once

#include <string_view>
#include <vector>

#include "tests/support/generator.h"

namespace scoria {

// Each family has keys of its own, so that most commands succeed. No deadline is between 25 ms and a day.
std::vector<std::string_view> EveryWrite();
Vocabulary VocabularyOfEveryWrite();

}  // namespace scoria
