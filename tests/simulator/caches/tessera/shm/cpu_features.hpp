// Stands in for the SDK's header. With no CPU features, every copy is a memcpy, which the model can watch.
#pragma once
