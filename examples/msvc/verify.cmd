@echo off
rem Checks that trace works with this machine's MSVC: builds shapes.cc without and with optimisation,
rem runs it, and compares its output and its call paths with what they must be.
rem Run it from the unpacked zip, in the "x64 Native Tools Command Prompt".
setlocal
for %%i in ("%~dp0..\..") do set "root=%%~fi"
set "source=%~dp0shapes.cc"
if not exist "%root%\bin\trace.dll" goto no_zip

set "PATH=%root%\bin;%PATH%"
rem Clears the user's settings. Listing them fails unless there is one.
set "TRACE_OUT=out.trc"
for /f "delims==" %%v in ('set TRACE_') do set "%%v="
rem Git and MSYS2 put another find on PATH.
set "finder=%SystemRoot%\System32\find.exe"
set "work=%TEMP%\trace-verify-%RANDOM%"
mkdir "%work%"
pushd "%work%"
if errorlevel 1 exit /b 1

set "problem="
call :check /Od
if not defined problem call :check /O2
popd
if defined problem goto failed
rmdir /s /q "%work%"
echo trace works with this compiler.
exit /b 0

:no_zip
echo FAILED: there is no "%root%\bin\trace.dll". Run this script from the unpacked zip.
exit /b 1

:failed
type "%work%\log.txt"
echo FAILED: %problem%
echo The files are in "%work%".
exit /b 1

:check
echo Building and tracing with %1
del /q shapes.exe out.trc 2>nul
set "problem=cl did not build the example. Is this the x64 Native Tools Command Prompt?"
call cl /nologo %1 /EHsc /Zi /Gh /GH "%source%" "%root%\lib\trace.lib" >log.txt 2>&1
if not exist shapes.exe goto :eof

set "problem=the traced program did not print what it does untraced."
.\shapes.exe >log.txt 2>&1
"%finder%" "area 25583250, skipped 10" <log.txt >nul
if errorlevel 1 goto :eof

set "problem=the program left no complete trace."
trace-analyze out.trc --strict --by-path --include "shapes::*" -o paths.csv >log.txt 2>&1
if errorlevel 1 goto :eof

trace-analyze out.trc --by-path --top all >log.txt 2>&1
set "problem="
call :expect 1 add_up 1
call :expect 2 area 1000
call :expect 3 reject 10
call :expect 2 skip 10
goto :eof

rem The arguments are a depth, a function and its calls.
:expect
"%finder%" ",%1,shapes::%2," <paths.csv >row.txt
"%finder%" ",,%3," <row.txt >nul
if errorlevel 1 set "problem=the trace does not have %3 calls of shapes::%2 at depth %1."
goto :eof
