#include "server/clients/client.h"

namespace scoria {

void Client::Resume() {
  blocked = false;
  Wake();
}

void Client::Kill() {
  closing = true;
  killed = true;
  Wake();
}

ClientLabels Client::labels() const {
  const std::lock_guard lock(mutex_);
  return labels_;
}

void Client::SetLabel(std::string ClientLabels::*label, std::string_view text) {
  const std::lock_guard lock(mutex_);
  labels_.*label = text;
}

}  // namespace scoria
