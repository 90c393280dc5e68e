; For one user, without an administrator's rights. All that it installs is in regprism-runtime,
; so that removing that folder touches no file of the user's.
Target amd64-unicode
!include MUI2.nsh
!include LogicLib.nsh

!define RUNTIME "$INSTDIR\regprism-runtime"
!define PYTHON "${RUNTIME}\python\python.exe"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\regprism"

Name "regprism"
OutFile "..\dist\regprism-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\regprism"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
RequestExecutionLevel user
ManifestDPIAware true

!define MUI_WELCOMEPAGE_TEXT "This installs regprism ${VERSION} for you alone. It needs no network."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION OpenApp
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Stop why
  MessageBox MB_ICONSTOP "${why}" /SD IDOK
  SetErrorLevel 2
  Abort
!macroend

; A program that is running cannot be opened for writing.
!macro StopIfRunning
  ${If} ${FileExists} "${PYTHON}"
    ClearErrors
    FileOpen $0 "${PYTHON}" a
    ${If} ${Errors}
      !insertmacro Stop "regprism is running. Close its window, and try again."
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

!macro ChangePath change
  nsExec::Exec '"${PYTHON}" -I "${RUNTIME}\path.py" ${change}'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section
  !insertmacro StopIfRunning
  RMDir /r "${RUNTIME}"
  SetOutPath "${RUNTIME}"
  File /r "..\build\runtime\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${LISTING}" "DisplayName" "regprism"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  !insertmacro ChangePath add
  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\regprism.lnk" "${PYTHON}" "-I -m regprism app"

  ; This shows that it runs, and compiles what the first start would wait for.
  DetailPrint "Trying an example. This may take a minute."
  InitPluginsDir
  nsExec::ExecToStack '"${RUNTIME}\bin\regprism.exe" drivers "${RUNTIME}\python\Lib\site-packages\regprism\examples\bank.csv" --y overall -o "$PLUGINSDIR\trial.html"'
  Pop $0
  Pop $1
  ${If} $0 != 0
    !insertmacro Stop "regprism is installed, but its example failed ($0).$\n$\n$1"
  ${EndIf}
SectionEnd

Function OpenApp
  ExecShell open "$SMPROGRAMS\regprism.lnk"
FunctionEnd

Section Uninstall
  !insertmacro StopIfRunning
  !insertmacro ChangePath remove
  Delete "$SMPROGRAMS\regprism.lnk"
  DeleteRegKey HKCU "${LISTING}"
  RMDir /r "${RUNTIME}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
SectionEnd
