#pragma once

#include "platform/epoll_loop.h"

namespace paceline {

void tcp_connect(EpollLoop& loop, const Endpoint& endpoint,
                 Callback<Result<std::unique_ptr<Socket>>> done);

Result<std::unique_ptr<Listener>> tcp_listen(EpollLoop& loop, const Endpoint& endpoint,
                                             Callback<std::unique_ptr<Socket>> on_accept);

}  // namespace paceline
