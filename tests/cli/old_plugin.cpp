// All that a plug-in of another release is sure to have.
extern "C" const char* perfsweep_version() { return "0.0.1"; }
