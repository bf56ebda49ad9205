#pragma once

namespace perfsweep::cluster {

/// From now on SIGUSR1, SIGTERM, SIGINT and SIGHUP ask for a stop, however often they come.
void catch_stop_signals();
bool stop_signalled();

}  // namespace perfsweep::cluster
