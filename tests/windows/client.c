// Starts the command line in COMMAND as strict clients do: without PATHEXT, like Claude Desktop, and in a job that
// nothing may leave and that ends with it, like the Python SDK.
//
// Given `credentials`, it prints instead how long each of the user's lasts. Given a pipe's name, who may open that.

#include <stdio.h>
#include <string.h>
#include <windows.h>
#include <aclapi.h>
#include <sddl.h>
#include <wincred.h>

static int print_credentials(void) {
    DWORD count = 0;
    PCREDENTIALW *credentials;
    CredEnumerateW(NULL, 0, &count, &credentials);
    for (DWORD index = 0; index < count; index++) {
        puts(credentials[index]->Persist == CRED_PERSIST_LOCAL_MACHINE ? "local" : "other");
    }
    return 0;
}

static int print_rules(const char *name) {
    HANDLE pipe = CreateFileA(name, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    PSECURITY_DESCRIPTOR rules;
    char *text;
    if (GetSecurityInfo(pipe, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL, NULL, &rules) ||
        !ConvertSecurityDescriptorToStringSecurityDescriptorA(rules, SDDL_REVISION_1, DACL_SECURITY_INFORMATION, &text, NULL)) {
        return 1;
    }
    puts(text);
    return 0;
}

int main(int count, char **arguments) {
    if (count > 1) return strcmp(arguments[1], "credentials") == 0 ? print_credentials() : print_rules(arguments[1]);
    static WCHAR command[32768];
    GetEnvironmentVariableW(L"COMMAND", command, ARRAYSIZE(command));
    SetEnvironmentVariableW(L"PATHEXT", NULL);

    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) ||
        !CreateProcessW(NULL, command, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup, &child) ||
        !AssignProcessToJobObject(job, child.hProcess)) {
        fprintf(stderr, "The command did not start: error %lu\n", GetLastError());
        return 1;
    }
    ResumeThread(child.hThread);
    WaitForSingleObject(child.hProcess, INFINITE);
    TerminateJobObject(job, 1);
    return 0;
}
