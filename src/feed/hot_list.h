// The list of what is cached, which is all that outlasts a restart. It is a file in the data directory.
#pragma once

namespace pg_gpu {

// Writes it if the tables or their columns have changed.
void save_hot_list();

// Makes its tables due, the last used first. If it is missing or damaged, that is logged.
void restore_hot_list();

}  // namespace pg_gpu
