// A collective algorithm is a coroutine that returns a Task. It is written once: the caller that advances it
// decides whether the call is blocking, nonblocking or persistent.
//
// Write algorithms as free functions that take their arguments by value. GCC 12 mishandles lambdas and other
// objects with destructors that are made inside a co_await expression, so give those a name first.
#pragma once

#include <tessera/coll.h>

#include <coroutine>
#include <tessera/coll/buffer.hpp>
#include <tessera/coll/transfers.hpp>

namespace tessera::plugin {

class Execution;

class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type : Recycled {
    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }

    Execution* execution = nullptr;
    Handle caller;
  };

  // No task: a module returns this to pass a call on.
  Task() = default;
  Task(Task&& other) noexcept : handle_{std::exchange(other.handle_, {})} {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  explicit operator bool() const { return static_cast<bool>(handle_); }

  // One task calls another with co_await.
  bool await_ready() const { return false; }
  void await_suspend(Handle caller) const;
  void await_resume() const {}

 private:
  friend class Execution;
  explicit Task(Handle handle) : handle_{handle} {}

  Handle handle_;
};

// The result of polling something awaited once.
enum class Step { waiting, advanced, done };

// Runs a task and those that it calls. Each is resumed from here and not by another, so the stack never
// grows.
class Execution : public tessera_coll_task, public Recycled {
 public:
  // Runs the task up to its first wait. The result and `*running` are those of a module's `start`.
  static int launch(Task task, tessera_coll_task** running) {
    if (!task) return TESSERA_COLL_DECLINED;
    auto* execution = new Execution{std::move(task)};
    const int result = execution->run();
    if (result < 0) {
      *running = execution;
      return MPI_SUCCESS;
    }
    delete execution;
    return result;
  }

  // The algorithm goes on after such an error, so that other ranks are not left waiting; the call then fails.
  void note_error(int error_class) {
    if (error_ == MPI_SUCCESS) error_ = error_class;
  }

  // For the messages of the co_await in progress.
  Transfers& transfers() { return transfers_; }

 private:
  friend class Task;
  template <class>
  friend class Awaiter;

  explicit Execution(Task task)
      : tessera_coll_task{advance_task, destroy_task}, task_{std::move(task)}, current_{task_.handle_} {
    current_.promise().execution = this;
  }

  static int advance_task(tessera_coll_task* task) noexcept { return static_cast<Execution*>(task)->run(); }
  static void destroy_task(tessera_coll_task* task) noexcept { delete static_cast<Execution*>(task); }

  int run() noexcept {
    try {
      if (poll_ != nullptr) {
        const Step step = poll_(awaited_, *this);
        if (step != Step::done) return step == Step::waiting ? TESSERA_COLL_WAITING : TESSERA_COLL_ADVANCED;
        poll_ = nullptr;
      }
      while (current_ && poll_ == nullptr) {
        current_.resume();
        if (current_.done()) current_ = current_.promise().caller;
      }
      return current_ ? TESSERA_COLL_ADVANCED : error_;
    } catch (const Failure& failure) {
      return failure.error_class;
    } catch (const std::bad_alloc&) {
      return MPI_ERR_NO_MEM;
    }
  }

  Task task_;
  Transfers transfers_;  // After the task, so that they are abandoned before its buffers are freed.
  Task::Handle current_;
  Step (*poll_)(void* awaited, Execution&) = nullptr;
  void* awaited_ = nullptr;
  int error_ = MPI_SUCCESS;
};

inline void Task::await_suspend(Handle caller) const {
  handle_.promise().execution = caller.promise().execution;
  handle_.promise().caller = caller;
  caller.promise().execution->current_ = handle_;
}

// The base of everything that a task can wait for. Derived has `Step poll(Execution&)`, and may have
// `void begin(Execution&)`. It must be trivially destructible.
template <class Derived>
class Awaiter {
 public:
  bool await_ready() const { return false; }

  bool await_suspend(Task::Handle task) {
    Execution& execution = *task.promise().execution;
    auto& self = static_cast<Derived&>(*this);
    self.begin(execution);
    if (self.poll(execution) == Step::done) return false;
    execution.awaited_ = &self;
    execution.poll_ = [](void* awaited, Execution& within) {
      return static_cast<Derived*>(awaited)->poll(within);
    };
    return true;
  }

  void await_resume() const {}
  void begin(Execution&) {}
};

inline Step poll_transfers(Transfers& transfers, Execution& execution) {
  if (!transfers.finish_completed()) return Step::waiting;
  execution.note_error(transfers.take_error());
  return Step::done;
}

// co_await all_of(transfers);
class all_of : public Awaiter<all_of> {
 public:
  explicit all_of(Transfers& transfers) : transfers_{&transfers} {}
  Step poll(Execution& execution) { return poll_transfers(*transfers_, execution); }

 private:
  Transfers* transfers_;
};

// Waits until a named callable returns true. Whoever makes it true must ring this process's doorbell.
template <class Condition>
class until : public Awaiter<until<Condition>> {
 public:
  explicit until(const Condition& condition) : condition_{&condition} {}
  Step poll(Execution&) { return (*condition_)() ? Step::done : Step::waiting; }

 private:
  const Condition* condition_;
};

// A task that runs beside its owner: another module's, or one that was launched on its own.
class Subtask {
 public:
  Subtask() = default;
  Subtask(const Subtask&) = delete;
  Subtask& operator=(const Subtask&) = delete;
  ~Subtask() { drop(); }

  // `start` gets where to store the task, and returns what a module's `start` does. False means "declined".
  template <class Start>
  bool start(Start start) {
    const int result = start(&task_);
    if (result > 0) error_ = result;
    return result != TESSERA_COLL_DECLINED;
  }

  bool is_running() const { return task_ != nullptr; }

  Step poll(Execution& execution) {
    if (task_ != nullptr) {
      const int result = task_->advance(task_);
      if (result < 0) return result == TESSERA_COLL_WAITING ? Step::waiting : Step::advanced;
      error_ = result;
      drop();
    }
    execution.note_error(std::exchange(error_, MPI_SUCCESS));
    return Step::done;
  }

 private:
  void drop() {
    if (task_ != nullptr) task_->destroy(task_);
    task_ = nullptr;
  }

  tessera_coll_task* task_ = nullptr;
  int error_ = MPI_SUCCESS;
};

// co_await end_of(subtask);
class end_of : public Awaiter<end_of> {
 public:
  explicit end_of(Subtask& subtask) : subtask_{&subtask} {}
  Step poll(Execution& execution) { return subtask_->poll(execution); }

 private:
  Subtask* subtask_;
};

}  // namespace tessera::plugin
