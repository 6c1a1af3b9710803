#pragma once

#include <string>

#include "protocol/request.h"

namespace scoria {

class Server;
class Transaction;

// The text of INFO for these sections, or for the usual ones if none is named. Never waits for the disk.
std::string InfoText(Server& server, Transaction& txn, Request sections);

}  // namespace scoria
