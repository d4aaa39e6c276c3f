#pragma once

#include <mpi.h>

#include "activity.hpp"

namespace generator {

// One collective, in its blocking, nonblocking or persistent form.
class Collective : public Activity {
 protected:
  Collective(const Communicator& communicator, const Dice& dice)
      : Activity{communicator, dice},
        root_{communicator_.random_member(dice_.shared)},
        is_blocking_{dice_.shared.one_in(2)} {
    if (!is_blocking_ && dice_.shared.one_in(3)) rounds_ = dice_.shared.between(2, 4);
  }

  virtual void fill_buffers() = 0;
  virtual void make_call() = 0;  // Through `call`.

  void set_name(const char* operation) {
    name_ = std::string{is_blocking_   ? "blocking "
                        : rounds_ == 1 ? "nonblocking "
                                       : "persistent "} +
            operation;
  }

  template <class... Arguments>
  void call(auto blocking, auto nonblocking, auto persistent, Arguments... arguments) {
    if (is_blocking_)
      blocking(arguments..., communicator_.handle);
    else if (rounds_ == 1)
      nonblocking(arguments..., communicator_.handle, new_request());
    else
      persistent(arguments..., communicator_.handle, MPI_INFO_NULL, new_request());
  }

  bool is_root() const { return root_ == communicator_.me; }

  // False in the root's group of an intercommunicator.
  bool faces_root() const { return communicator_.is_peer(root_); }

  int root_argument() const {
    return faces_root() ? communicator_.rank_of_peer(root_) : is_root() ? MPI_ROOT : MPI_PROC_NULL;
  }

  const int root_;

 private:
  void begin() final {
    fill_buffers();
    if (round_ == 0) make_call();
    if (rounds_ > 1) MPI_Start(requests_.data());
    if (is_blocking_) complete();
  }

  const bool is_blocking_;
};

}  // namespace generator
