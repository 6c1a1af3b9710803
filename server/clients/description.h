#pragma once

#include <string>

namespace scoria {

class Client;
class Server;

// A client's line of CLIENT LIST, without its line break.
std::string DescribeClient(Server& server, const Client& client);

}  // namespace scoria
